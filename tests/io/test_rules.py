"""Which columns are passed over, by their names and by their behaviour."""

import numpy as np
import pandas as pd
import pytest
from samples import crabs, iris, penguins

import burnaby as bb
from burnaby.errors import InputError
from burnaby.io.reading import read_training

N = 120
GROUP = np.repeat(list("abc"), N // 3)


def reason(name, values, **others):
    rng = np.random.default_rng(1)
    table = {"g": GROUP, "Fe": rng.normal(9, 1, N), "w": rng.normal(9, 1, N), **others}
    unused = read_training(pd.DataFrame(table | {name: values}), group="g").unused
    return next((why for why, names in unused.items() if name in names), None)


@pytest.mark.parametrize(
    ("why", "names"),
    [
        ("an identifier", ["FishID", "id_nido", "Ring no.", "nest", "Plot", "Cat No", "voucher"]),
        ("an identifier", ["scan_identifier"]),
        ("a code for a class, such as sex", ["Sex", "sex_code", "Observer", "locality"]),
        ("the weather", ["Temperature", "Temp (°C)", "temp_C", "hours_after_sunset"]),
        ("a date", ["Year", "collection year", "año", "Month"]),
        ("an age", ["age", "Age (years)", "age_year", "agey", "Edad"]),
        ("a place on the map", ["Longitude", "decimalLatitude", "UTM_x", "Elevation (m)"]),
        ("the scale of a photograph", ["scale", "Scale factor", "magnification"]),
        ("an instrument's error", ["Fe Error", "Fe_2SE", "Fe sd", "Fe ±"]),
        ("a date", ["Week"]),
        ("a place on the map", ["Coordenada_Norte", "GPS_waypoint"]),
        ("the scale of a photograph", ["cal"]),
        ("a code for a class, such as sex", ["WeightClass", "Zona", "Spit"]),
        ("an instrument's error", ["Fe Int2SE", "StandardDeviation"]),
        ("a setting of the instrument", ["sample.mass.mg"]),
        (None, ["CV", "orientation", "Ca", "plates", "coord_x1"]),
        (None, ["rings", "ring width", "nest_depth", "Leaf number", "lipid", "SD", "Se", "scales"]),
        (None, ["male", "side", "temp", "aged", "body temperature", "LatN", "lone"]),
        (None, ["long", "lat", "Long_ala", "alt", "cephalic index", "snout sd"]),
    ],
)
def test_by_name(why, names):
    values = np.random.default_rng(0).poisson(12, N)
    assert {name: reason(name, values) for name in names} == dict.fromkeys(names, why)


def test_by_behaviour_under_a_name_in_any_language():
    rng = np.random.default_rng(0)
    tags, site = 5_000 + rng.integers(1, 9, N).cumsum(), np.arange(N) % 12
    assert reason("mërkë", tags).startswith("climbing")
    assert reason("mërkë", rng.permutation(tags)).startswith("never repeating")
    assert reason("mërkë", rng.normal(size=12).repeat(10)) == "constant over runs of rows"
    assert reason("mërkë", rng.integers(1990, 2010, N)) == "a date"
    assert reason("mërkë", np.repeat([1, 2, 3], N // 3)) == "a code for the group"
    assert reason("mërkë", site * 0.7, site=[f"s{j}" for j in site]) == "restating a label"


def test_a_grid_reference_is_told_from_a_measurement_called_x():
    rng = np.random.default_rng(0)
    assert reason("X", rng.normal(371_000, 500, N)) == "a place on the map"
    assert reason("X", rng.normal(371, 5, N)) is None


def test_measurements_that_only_look_like_bookkeeping():
    rng = np.random.default_rng(0)
    length = np.sort(rng.normal(900, 200, (3, N // 3))).round().ravel()
    assert reason("sorted", length, mass=length + rng.normal(0, 50, N)) is None
    assert reason("microns", rng.normal(1950, 200, N).round()) is None
    assert reason("present", rng.integers(2, size=N)) is None
    assert reason("ID", rng.normal(9, 1, N)) is None
    assert reason("stamens", np.repeat([5, 10, 5], N // 3)) is None


@pytest.mark.parametrize("load", [crabs, iris, penguins])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_real_measurements_are_all_kept(load, is_sorted):
    X, y = load()
    table = (10 * X).round().assign(g=y)
    table = table.sort_values(["g", X.columns[2]]) if is_sorted else table
    assert read_training(table, group="g").columns == tuple(X)


def test_a_replicate_number_is_told_from_a_score():
    rng = np.random.default_rng(0)
    counted = np.concatenate([np.arange(rng.integers(1, 4)) + 1 for _ in range(N)])[:N]
    assert reason("mërkë", counted) == "a replicate number"
    assert reason("mërkë", rng.permutation(counted)) is None
    assert reason("mërkë", 1 + (rng.random(N) < 0.05)) is None


def test_an_instruments_settings():
    values = np.random.default_rng(0).normal(120, 2, N)
    assert reason("Live Time (s)", values) == "a setting of the instrument"
    assert reason("Duration", values, Fe_Error=values / 9) == "a setting of the instrument"
    assert reason("Duration", values) is None


def test_a_table_whose_measurements_are_mostly_unnamed_is_refused(tmp_path):
    rows = [[GROUP[i], *np.random.default_rng(i).normal(9, 1, 4)] for i in range(N)]
    path = tmp_path / "peaks.csv"
    pd.DataFrame(rows, columns=["g", "mass", "", "", ""]).to_csv(path, index=False)
    with pytest.raises(InputError, match="no name in the header: column 3, column 4"):
        read_training(path, group="g")
    assert read_training(path, group="g", columns="mass").columns == ("mass",)


def test_a_constant_of_each_group_at_each_site_is_no_measurement():
    rng = np.random.default_rng(0)
    site = rng.integers(2, size=N)
    values = rng.normal(size=6)[site + np.repeat([0, 2, 4], N // 3)]
    assert reason("mërkë", values, habitat=np.array(["wet", "dry"])[site]) == "restating a label"


def test_a_column_without_a_name_goes_by_its_place(tmp_path):
    path = tmp_path / "sites.csv"
    pd.DataFrame(np.random.default_rng(0).normal(size=(N, 2)), GROUP, ["v", "w"]).to_csv(path)
    with pytest.raises(InputError, match="as in 'column 1'"):
        read_training(path, group="site")
    assert list(next(read_training(path, group="column 1").batches()).group) == list(GROUP)
    with pytest.raises(InputError, match="no column 'column 2'"):
        read_training(path, group="column 2")


def test_a_sites_property_is_passed_over_despite_a_slip():
    values = np.repeat([8.4, 11.2, 6.9], N // 3)
    values[7] = 8.5
    assert reason("mërkë", values).startswith("nearly constant within groups")
    assert reason("mërkë", np.where(np.arange(N) % 11, 0, np.arange(N) / 7)) is None


def test_sums_beside_the_table_are_not_taken_for_unnamed_measurements(tmp_path):
    path = tmp_path / "pivot.csv"
    rows = "".join(f"{GROUP[i]},{i * 37 % 11}.5,,{i}.1,{i}.2\n" for i in range(N))
    path.write_text(f"g,mass,,,\n{rows}")
    assert read_training(path, group="g").columns == ("mass",)


def test_one_value_to_a_day_is_bookkeeping_and_one_to_a_specimen_is_not():
    rng = np.random.default_rng(0)
    day, fish = rng.integers(45, size=N), np.arange(N) % 8 + np.repeat([0, 8, 16], N // 3)
    dates, ids = [f"day {j}" for j in day], [f"f{j}" for j in fish]
    assert reason("mërkë", rng.normal(size=45)[day], date=dates) == "restating a label"
    assert reason("mërkë", rng.normal(size=24)[fish], specimen=ids) is None


def test_a_principal_component_is_used_only_without_its_measurements():
    a, b, c = np.random.default_rng(0).normal(size=(3, N))
    assert reason("PC1", a + 2 * b, a=a, b=b) == "a score computed from the others"
    assert reason("PC1", c, a=a, b=b) is None


def test_an_indicator_of_sex_is_no_measurement_unless_it_is_named():
    female = np.random.default_rng(0).integers(2, size=N)
    assert reason("Female", female) == "a code for a class, such as sex"
    table = pd.DataFrame({"g": GROUP, "Female": female})
    assert read_training(table, group="g", columns="Female").columns == ("Female",)


def test_a_short_name_is_judged_by_its_neighbours():
    a, b = np.random.default_rng(0).normal(25, 3, (2, N))
    assert reason("Temp", a, rainfall=b) == "the weather"
    assert reason("LatS", a, LonE=b) == "a place on the map"


@pytest.mark.parametrize("name", ["Station", "kalastus"])
def test_a_hauls_depth_is_passed_over_wherever_its_rows_lie(name):
    rng = np.random.default_rng(0)
    haul = rng.permutation(np.arange(N) % 40)
    depth, labels = rng.normal(500, 99, 40)[haul], {name: [f"H{j}" for j in haul]}
    assert reason("mërkë", depth, **labels) == "restating a label"
    depth[7] += 10
    assert reason("mërkë", depth, **labels) == "restating a label"
    assert reason("mërkë", rng.permutation(depth), **labels) is None


def test_a_haul_may_be_known_only_by_a_number():
    rng = np.random.default_rng(0)
    haul = rng.integers(200, 230, N)
    depth = rng.normal(500, 99, 230)[haul]
    assert reason("mërkë", depth, haul=haul) == "restating a label"
    assert reason("mërkë", depth, kalastus=haul).startswith("recurring with another")
    assert reason("kalastus", haul, mërkë=depth).startswith("recurring with another")


def test_a_count_is_kept_beside_a_function_of_it():
    count = np.random.default_rng(0).integers(-5, 6, N)
    assert reason("asymmetry", count, unsigned=abs(count), grown=np.exp(count)) is None


def test_a_rare_state_is_not_put_down_to_the_site():
    site = np.random.default_rng(0).permutation(np.arange(N) % 60)
    assert reason("spur", (site == 3) * 1, site=[f"s{j}" for j in site]) is None
    notes = np.where(site < 30, np.where(site % 2, "worn", "wet"), "")
    assert reason("spur", (site > 40) * 1, notes=notes) is None


@pytest.mark.parametrize("fruit", [np.arange(N) // 5, np.arange(N) // 5 % 8])
def test_a_value_copied_to_a_specimens_rows_is_a_measurement(fruit):
    rng = np.random.default_rng(0)
    values = rng.normal(size=24).repeat(5)
    assert reason("solidity", values, fruit_id=fruit) is None
    assert reason("solidity", values, tank_id=fruit) is not None
    of_sites = rng.normal(size=6).repeat(20)
    assert reason("mërkë", of_sites, fruit_id=fruit, site=np.repeat(list("uvwxyz"), 20)) is not None


def test_positions_in_a_picture():
    x, y = np.random.default_rng(0).normal(500, 40, (2, N))
    assert reason("apice_x", x, apice_y=y) == "a position in a picture"
    assert reason("XM", x, YM=y, Area=x * y) == "a position in a picture"
    assert reason("px.cm", x) == "the scale of a photograph"
    for one, other in ("diameter_x", "diameter_y"), ("TL.x", "TL.y"), ("x", "y"), ("ala_x", "b"):
        assert reason(one, x, **{other: y}) is None


def test_a_residual_is_used_only_without_its_measurement():
    values = np.random.default_rng(0).normal(size=N)
    for name in "Fe_res", "Fe residuals", "Fe_reml_lsmeans":
        assert reason(name, values) == "a residual or a fitted value"
    assert reason("Zn_res", values) is None


def test_a_detail_of_the_collecting():
    rng = np.random.default_rng(0)
    assert reason("Leaf sampled", rng.integers(3, 6, N)) == "a detail of the collecting"
    assert reason("SL at collection", rng.integers(30, 90, N)) is None


def test_an_id_with_a_few_fractions_is_no_measurement():
    ids = np.random.default_rng(0).integers(10**6, size=N) + (np.arange(N) % 20 == 0) / 10
    assert reason("ID", ids) == "an identifier"


def test_results_beside_the_table_are_told_from_a_block_of_measurements(tmp_path):
    path, values = tmp_path / "beside.csv", np.random.default_rng(0).normal(9, 1, (N, 3))
    table = pd.DataFrame({"g": GROUP, "a": values[:, 0], "": None, "b": values[:, 1]})
    table.assign(p=np.where(np.arange(N) < 9, values[:, 2], np.nan)).to_csv(path, index=False)
    found = read_training(path, group="g")
    assert (found.columns, found.unused) == (("a", "b"), {"lying beside the table": ["p"]})
    table.assign(p=np.where(np.arange(N) % 3, np.nan, values[:, 2])).to_csv(path, index=False)
    assert read_training(path, group="g").columns == ("a", "b", "p")


def test_a_lone_column_of_a_few_whole_numbers_is_doubted():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(9, 1, (N, 12))).add_prefix("v").assign(g=GROUP)

    def cautions(*names):
        codes = {name: rng.integers(1, 3, N) for name in names}
        return read_training(table.assign(**codes), group="g").cautions

    assert "exclude=['lihas']" in cautions("lihas")[0]
    assert not cautions()
    assert not cautions("hairy", "keeled", "winged")


def test_rounding_error_is_passed_over_but_tiny_amounts_are_not():
    noise = np.random.default_rng(0).normal(size=N)
    assert reason("last", 1e-14 * noise) == "only rounding error"
    assert reason("moles", 1e-14 * np.exp(noise)) is None


def test_a_count_of_the_site_is_no_diagnostic_character_beside_its_other_properties():
    counts, site = np.repeat([7, 19, 12], N // 3), np.repeat([6.1, 7.4, 8.2], N // 3)
    site[0] = 6.2
    assert reason("richness", counts) is None
    assert "property of the site" in reason("richness", counts, pH=site, oxygen=site + 1)


def test_measurements_that_are_zero_together_are_no_property_of_a_site():
    rng = np.random.default_rng(0)
    is_whole = rng.random(N) < 0.3
    weight, length = (rng.gamma(9, size=(2, N)) * is_whole).round(2)
    assert reason("weight", weight, length=length) is None


def test_a_rare_misspelt_label_is_refused_with_advice_that_mends_it():
    def groups(rare, **options):
        table = pd.DataFrame(np.random.default_rng(0).normal(size=(41, 2)), columns=["a", "b"])
        table["g"] = ["hembra"] * 20 + ["Site A"] * 20 + [rare]
        return bb.analyze(table, group="g", **options).model.labels.tolist()

    with pytest.raises(InputError, match="'hemba' for 'hembra'") as raised:
        groups("hemba")
    merge, exact = ({each.name: each.value} for each in raised.value.options)
    assert groups("hemba", **merge) == ["Site A", "hembra"]
    assert "hemba" in groups("hemba", **exact)
    assert "Site B" in groups("Site B")


def test_sd_is_an_error_beside_its_value_and_a_shaft_among_a_bones_measurements():
    a, b, c, d = np.random.default_rng(0).normal(20, 1, (4, N))
    assert reason("Hum_SD", a, Hum_GL=b, Hum_Bd=c) is None
    assert reason("Sr_SD", a, Sr_mean=b, Sr_max=c, Sr_min=d) == "an instrument's error"


def test_dia_is_a_day_only_beside_a_month():
    days, months = np.random.default_rng(0).integers(1, 13, (2, N))
    assert (reason("dia", days), reason("dia", days, mes=months)) == (None, "a date")


def test_a_property_of_sites_that_are_few_to_a_group():
    rng, sites = np.random.default_rng(0), np.append(np.arange(39) // 3, 13)
    table = pd.DataFrame({"g": np.minimum(sites, 12), "Locality": [f"S{j}" for j in sites]})
    table[["a", "b"]], table["flow"] = rng.normal(size=(40, 2)), rng.gamma(2, size=14)[sites]
    assert read_training(table, group="g").columns == ("a", "b")


def test_whole_numbers_among_tags_are_an_identifier():
    boxes = np.random.default_rng(0).integers(100, 900, N).astype(str).astype(object)
    boxes[:9] = [f"PK {each}" for each in boxes[:9]]
    assert reason("container", boxes) == "an identifier"


@pytest.mark.parametrize("name", ["XStart", "FeretY", "Angle", "FeretAngle"])
def test_where_an_outline_lay_is_known_only_beside_its_area(name):
    names = ["XStart", "YStart", "FeretX", "FeretY", "Angle", "FeretAngle", "area.mm2"]
    table = dict(zip(names, np.random.default_rng(0).gamma(9, size=(7, N)), strict=True))
    assert reason(name, table[name], **table) == "a position in a picture"
    del table["area.mm2"]
    assert reason(name, table[name], **table) is None
