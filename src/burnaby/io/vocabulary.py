"""The names that bookkeeping goes by, as `words_of` spells them. `rules` applies them."""

import re
from functools import lru_cache

from burnaby.io.survey import words_of

_NUMBER = r"(no|nr|n|num|number|numero|número|nummer|code|codigo|código|name|#)"
_THING = (
    r"(e?specimen|spec|individual|individuo|individu|indiv|ind|sample|muestra|amostra|probe|subject|"
    r"animal|fish|bird|plant|tree|voucher|accession|catalog|catalogue|cat|museum|field|lab|barcode|"
    r"tag|ring|band|pit tag|nest|clutch|"
    r"plot|site|station|block|haul|tow|trawl|cruise|transect|trap|tank|photo|image|slide|burial|"
    r"grave|run|batch|rep|replicate|record|reading|serial|order|index|row|rownames|obs|key|"
    r"reg|registration|coll|collection|collector|ref)"
)
_ID = re.compile(
    rf"(.+ )?(u?id|identifier)( .+)?|((run|batch|plot) )?{_THING}( ?(id|{_NUMBER}))?|"
    rf"{_NUMBER} {_THING}|no|nr|number|#|nº"
)
_EVENT = (
    r"(site|sitio|plot|station|estaci[oó]n|esta[cç][aã]o|locality|location|haul|tow|trawl|lance|"
    r"cruise|transect|pond|tank|batch)"
)
_COLLECTION = re.compile(rf"{_EVENT}( ?(id|{_NUMBER}))?")
_SPECIMEN = re.compile(
    rf"(?!{_EVENT}|pop|nest|group|species)(.+ )?id|"
    rf"(e?specimen|individu(al|o)?|ind(iv)?|sample|subject|voucher|accession|catalog(ue)?|reg)"
    rf"( ?(id|{_NUMBER}))?"
)
_ORGANISM = re.compile(rf"(animal|fish|bird|plant|tree)( {_NUMBER})?")
_PARENT = re.compile(
    r"(female|male|mother|father|dam|sire|hembra|macho|madre|fêmea|femelle|mère|weibchen|mutter)"
    rf"( ?(id|ring|band|tag|{_NUMBER}))?"
)
_CATALOGUE = re.compile(rf"(voucher|accession|catalog(ue)?|reg)( ?(id|{_NUMBER}))?")
_SUSPECT = re.compile(
    "id|lat|lon|ing|utm|alt|elev|scale|err|[^a-z]s[de]|date|time|year|age|temp|sun|gps|week|sample"
)
SIZE = re.compile(r"\b(length|len|width|depth|height|diam|diameter|mass|weight|area|[µμmc]m|k?g)\b")
DATE = re.compile(
    r"((\w+ )?(year|yr|date|month|day|time|año|ano|année|annee|jahr|fecha|datum|mes)|doy|julian|"
    r"(sampling )?week|semana|semaine|woche)"
    r"( (of )?(collect\w*|capture\w*|sampl\w*|year))?( num| number)?"
)
AGE = re.compile(
    r"(age|edad|idade|âge|alter)( \(.*\)| (in )?(years?|yrs?|y|months?|weeks?|days?|d|dp[hf]))?|"
    r"agey(rs?)?"
)
WEATHER = re.compile(
    r"\b(rain|rainfall|precipitation|salinity|sst|sunrise|sunset|wind speed)\b|"
    r"\b(air|water|annual|surface) temp|\btemp(erature)? .*\b(days?|air|water|annual)\b|"
    r"^(temperature$|temp(erature)? (\( )?(°|c\b))"
)
LATITUDE = re.compile(
    r"(\w+ )?(lat[ns]?|latitude|latitud)( \(? ?(dd|deg\w*|dec\w*|°|n|s)\b.*| \( °.*)?"
)
LONGITUDE = re.compile(
    r"(\w+ )?(lon[ew]?|long|lng|longitud)( \(? ?(dd|deg\w*|dec\w*|°|e|w)\b.*| \( °.*)?"
)
PLACE = re.compile(
    r"(longitude|latitude)\b|\b(easting|northing|utm|altitude|altitud|elevation|elev)\b|"
    r"\b(gps|waypoint|compass)\b|\bcoord\w* .*\b(e|n|east|north|este?|norte|nord)$"
)
SCALE = re.compile(
    r"(photo |image )?(scale( factor| bar)?|magnification|zoom|dpi|resolution|"
    r"cal|calib(ration)?( factor)?)|"
    r"(px|pixels?) (per |/ )?[µμumc]m|[µμumc]m (per|/) (px|pixel)"
)
COORDINATE = re.compile(r"\D+ [xy]|[xy] \D+")
EXTENT = re.compile(r"\b(size|radius|axis|extent|span|range|sd|sigma|var)\b")
# Where an outline lay, as ImageJ and scikit-image name it. A name counts if its whole set is there.
OF_AN_OUTLINE = [
    {"x", "y"},
    {"xm", "ym"},
    {"bx", "by"},
    {"feret x", "feret y"},
    {"feretx", "ferety"},
    {"xstart", "ystart"},
    {"orientation"},
    {"feret angle"},
    {"angle", "feret angle"},
]
COLLECTING = re.compile(r"\b(collect(ed|ion)|sampl(ed|ing))\b")
FITTED = re.compile(
    r"(.+?) (\w+ )?(res|resid|residuals?|pred|predict(ed)?|fitted|lsmeans?|blup)\b.*"
)
SETTING = re.compile(
    r"(elapsed|live|real|dead|count(ing)?|acquisition|exposure) time\b.*|(tube )?voltage|kv|"
    r"dilution( factor)?|internal (standard|std)\b.*|istd\b.*|injection( order| volume)?|"
    r"sample (mass|weight|wt|amount|volume)\b.*"
)
SCORE = re.compile(r"(pca?|ld|cv|comp|dim) \d+")
OUTLIER_SCORE = re.compile(r"mahal(anobis)?\b.*|(outlier|anomaly) score")
ERROR = re.compile(r"\b(error|err|uncertainty|stdev|rsd|standard dev\w*)\b|±")
ERROR_OF_ANOTHER = re.compile(
    r"(.+?) (\( |int |prop )?([12] )?(sd|se|std|sigma|σ|lod|(?<=[12] )s)( \)| \( \w+ \))?"
)
DAY, MONTH = re.compile("d[ií]a|jour|giorno"), re.compile("m[eê]s|mois|mese")
OF_A_VALUE = re.compile(r"mean|avg|median|value|conc\w*|pp[mb]|wt|mol|[µμmcnk]?[mg]|\W")
CLASS = re.compile(
    r"(sex|sexo|sexe|gender|geschlecht|treatment|observer|habitat|region|locality|population|"
    r"species|taxon|stage|maturity|cross|family|zon[ea]|(sub)?location|spit|stratum|trench)"
    rf"( {_NUMBER})?|.+ (class|code|category|group|cohort)"
)
STATE = re.compile(r"(is |sex )?(male|female|adult|juvenile)|side")
CODE = re.compile(rf"\b({_NUMBER}|class|group|type|label|species|sp|taxon|sex|pop)\b")


def is_named_as_id(name: str) -> bool:
    words = words_of(name)
    return bool(_ID.fullmatch(words)) and not SIZE.search(words)


def names_specimens(name: str) -> bool:
    """Of the names of identifiers, those that are not a place's, a batch's or a row's."""
    return bool(_SPECIMEN.fullmatch(words_of(name))) and is_named_as_id(name)


@lru_cache
def may_name_specimens(name: str) -> bool:
    """Also "plant", which may be a species, and a compound such as "pop_ind"."""
    words = words_of(name)
    is_vague = _ORGANISM.fullmatch(words) or words.endswith((" ind", " individual", " specimen"))
    return bool(is_vague) or names_specimens(name)


@lru_cache
def names_a_collection(name: str) -> bool:
    """A place or a day, which may have as few as two specimens."""
    return bool(_COLLECTION.fullmatch(words_of(name)) or DATE.fullmatch(words_of(name)))


def names_a_parent(name: str) -> bool:
    """Of the eggs, seeds or young that are the rows."""
    return bool(_PARENT.fullmatch(words_of(name)))


def is_named_as_catalogue(name: str) -> bool:
    """A collection's numbers, which do not start afresh at each site."""
    return bool(_CATALOGUE.fullmatch(words_of(name)))


def is_suspect_name(name: str) -> bool:
    """Whether a rule might pass over a column for its name. It is quick, for very wide tables."""
    return bool(_SUSPECT.search(name.lower()))
