"""The page as a user works it. One browser serves all the tests."""

import re
import shlex
from importlib.resources import files
from typing import get_args

import pytest
from selenium.webdriver import Keys

from opconv.coverage.reports.page import words
from opconv.coverage.tables import CellState
from tests.coverage import browser
from tests.coverage.conftest import Folder
from tests.coverage.repository import (
    ADD_TABLE,
    DOCUMENT,
    add_definition,
    add_files,
    add_row,
    definition,
    run_json,
)
from tests.coverage.test_acceptance import mix_files
from tests.coverage.test_since import git
from tests.validators.builders import atk_case, table

HOSTILE = "<script>document.title='run'</script><img src=x onerror=\"document.title='run'\">"
ODD_FOLDER = "算子/a,b & 100%#+"
LONG_NAME = "MaxPoolGradWithArgmaxAndAVeryLongNameThatFitsNoPhone"
CHIPS = ("ascend950", "ascend910b", *(f"ascend3{n}0" for n in range(10)))
NAMES, CASES = "#operators td a", "#cases td:first-child"


def repository():
    rows = [add_row(HOSTILE), add_row("中文用例", "float16", (4, 16)), add_row("other", "float16")]
    rows += [add_row("odd", "int8"), add_row("off", "int16", is_enabled="False")]
    # Enough cases for every shade, with each outcome.
    rows += [add_row(f"many{n}", shape=(2,) * rank) for n, rank in enumerate([1] * 70 + [3] * 20 + [4] * 5)]
    passes = [(1, "中文用例", "pass"), (5, "many0", "fail"), (75, "many70", "pass")]
    many = "FLOAT FLOAT16 BF16 INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64 BOOL DOUBLE COMPLEX64 COMPLEX128"
    return {
        **add_files(*rows, dtypes="FLOAT16 FLOAT INT32 INT16", chips=CHIPS[:2]),
        "math/add/docs/aclnnAdd.md": DOCUMENT.replace("Abs", "Add"),
        "math/add_rms/op_host/add_rms_def.cpp": add_definition(many, op="AddRms"),
        "math/add_rms/tests/st/ttk_kernel_add_rms.csv": table(add_row("rms", op_name="add_rms")),
        "math/mul/op_host/mul_def.cpp": add_definition("FLOAT", CHIPS, "Mul"),
        "math/mul/tests/st/arch35/ttk_kernel_mul.csv": table(add_row("mul", op_name="mul")),
        "math/one_hot/op_host/one_hot_def.cpp": add_definition("FLOAT", op="OneHot"),
        "math/one_hot/tests/st/ttk_kernel_one_hot.csv": table(add_row("broken", input_shapes="((2,")),
        f"{ODD_FOLDER}/op_host/sub_def.cpp": add_definition("FLOAT BF16 INT8", op="Sub"),
        "pool/long/op_host/long_def.cpp": add_definition("FLOAT BF16", op=LONG_NAME),
        **{f"more/op{n}/op_host/op{n}_def.cpp": add_definition("FLOAT", op=f"Op{n}") for n in range(230)},
        "<b>/op_host/max_def.cpp": definition("Max", "Unknown(this);"),
        "atk.json": [atk_case(0, api="<script>")],
        "run.txt": run_json(ADD_TABLE, *passes),
    }


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    if not (browser.CHROMIUM and browser.DRIVER):
        pytest.skip("chromium and chromedriver are not on PATH")
    folder = Folder(tmp_path_factory.mktemp("page")).write(repository())
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder.path)
        folder.run(
            "coverage", ".", "--jobs=1", "--results=run.txt", "--output-format=html", "-o", "page.html"
        )
    with browser.chromium() as driver:
        yield browser.Page(driver, (folder.path / "page.html").as_uri())


@pytest.fixture
def page(session):
    yield session
    assert session.driver.get_log("browser") == []


def search(page, text):
    page.find("#search").send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, text)


def test_back_and_forward_retrace_each_step(page):
    page.open().shows("AddRms ascend950")
    for name in ("Mul", "Sub"):
        search(page, name + Keys.ENTER)
        page.shows(f"{name} ascend950")
    page.driver.back()
    page.shows("Mul ascend950")
    assert (page.texts(NAMES)[0], page.driver.title) == ("Mul", "Mul · ascend950 · Test case coverage")
    page.driver.back()
    page.shows("AddRms ascend950")
    page.driver.forward()
    page.driver.forward()
    page.shows("Sub ascend950")
    page.driver.refresh()
    page.shows("Sub ascend950")


def test_a_link_opens_its_operator_or_says_why_not(page):
    page.open("#Op99,ascend950,more/op99").shows("Op99 ascend950")
    assert page.is_in_sight("[aria-current]")
    for link, name in [
        ("#add", "Add ascend950"),
        ("#Add,ascend910b", "Add ascend910b"),
        ("#aclnnAdd", "aclnnAdd"),
    ]:
        page.follow(link).shows(name)
        assert page.texts("[aria-current]") == name.split()[:1]
    for link, name, why, instead in [
        ("#AddR", "AddR", "no operator named AddR.", "AddRms"),
        ("#Sub,ascend910b", "Sub", "no Sub on ascend910b.", "Sub"),
        ("#Add,ascend950,old/add", "Add", "no Add in old/add.", "Add"),
        ("#%E7%AE?sort=x&band=y&chip=z", "\ufffd", "no operator named \ufffd.", ""),
    ]:
        page.follow(link).shows(name)
        assert page.text("#facts").endswith(why)
        assert page.text("#relatives a").split(" ")[0] == instead
        assert not page.find("#heat").is_displayed()


def test_a_square_lists_its_cases_and_is_part_of_the_link(page):
    page.open("#Add").shows("Add ascend950")
    assert page.texts(CASES)[:3] == ["many0", "中文用例", "many70"]
    page.find("[aria-label^='float16, float16 → float16:']").click()
    assert page.texts(CASES) == ["中文用例", "other"]
    page.find(".passing[aria-label^='float16, float16 → float16 · 32-byte tail: aligned']").click()
    page.driver.refresh()
    page.shows("Add ascend950")
    listed = ["中文用例", "pass", "float16[4,16], float16[4,16]", "384 B", "tests/st/ttk_kernel_add_st.csv:3"]
    assert page.texts("#cases td") == listed
    assert "multiples of 32 bytes" in page.text("#cases")


def test_a_class_that_is_not_accepted_shows_the_check(page, folder):
    folder.write(mix_files("x.GetDimNum() > 6", "x != w", "fast"))
    folder.run("coverage", "--output-format=html", "-o", "page.html")
    page.driver.get((folder.path / "page.html").as_uri())
    page.shows("Mix ascend950")
    assert page.texts(".total .quiet, #parameters .quiet") == ["true \u00b7 \u00d7", "\u00d7", "\u00d7"]
    page.find(".total [aria-label$='rank: 7 · not accepted']").click()
    assert page.texts("#cases p")[-2:] == ["no <b>0</b> at rank 7", "op_host/mix_tiling.cpp:5"]


def test_the_very_name_comes_first_from_any_list_chip_or_filter(page):
    page.open("#Mul,ascend300?band=full&missing=1").shows("Mul ascend300")
    search(page, "add")
    assert page.texts(NAMES) == ["Add", "Add"]
    assert "Only “100%” of the chart is listed; 2 hidden." in page.text("#status")
    page.find("#status button").click()
    assert page.texts(NAMES) == ["Add", "Add", "aclnnAdd", "AddRms"]
    for typed, name in [("aclnnAdd", "aclnnAdd"), ("add 910b", "Add ascend910b"), ("算子", "Sub ascend950")]:
        search(page, typed + Keys.ENTER)
        page.shows(name)


def test_the_list_is_sorted_and_narrowed(page):
    page.open("#Add,ascend910b").shows("Add ascend910b")
    assert page.texts(NAMES) == ["Add", "Mul"]
    page.find("[data-sort=op] button").click()
    page.find("[data-sort=op] button").click()
    assert page.texts(NAMES) == ["Mul", "Add"]
    page.find("[data-band=none]").click()
    assert page.texts(NAMES) == ["Mul"]


def test_the_chip_changes_the_card_the_list_the_detail_and_the_address(page):
    page.open("#Add").shows("Add ascend950")
    assert all(page.is_in_sight(f"[data-chip={chip}]") for chip in CHIPS)
    page.find("[data-chip=ascend910b]").click()
    page.shows("Add ascend910b")
    assert "ascend910b\n40.0% 2 of 5" in page.find("#summary").text
    assert page.texts(NAMES) == ["Add", "Mul"]
    assert page.driver.current_url.endswith("#Add,ascend910b,math/add")
    page.find("#chip [value=ascend300]").click()
    page.shows("Add")
    assert page.text("#facts") == "This report has no Add on ascend300."
    page.find("[data-chip=all]").click()
    page.shows("Add ascend950")
    assert "All chips\n2.2% 6 of 271" in page.find("#summary").text


def test_missing_only_hides_what_is_covered_and_says_so(page):
    page.open("#Add").shows("Add ascend950")
    page.find("#missing").click()
    page.until(lambda: page.texts("#heat tbody th") == ["any dtype", "i32, i32 → i32", "i16, i16 → i16"])
    assert page.text("#map-note") == "“Missing only” hides 3 rows."
    assert "“Missing only” hides 1." in page.text("#status")


def test_each_gap_says_why_or_what_to_do(page, folder):
    page.open("#Add").shows("Add ascend950")
    notes = page.find("#notes").text
    assert "1 case is not as declared\nx1 is int8" in notes and "1 case will not run\ndisabled" in notes
    for line, said in [("int8, int8 → int8:", "x1 is int8"), ("int16,", "It will not run: disabled.")]:
        page.find(f"[aria-label^='{line}']").click()
        assert said in page.text("#cases")
    page.find("[aria-label^='int32,']").click()
    command, place = page.texts("#cases code")
    page.find("#cases .copyable button").click()
    page.until(lambda: page.text("#cases [role=status]") == "Copied.")
    search(page, Keys.CONTROL + "v")
    assert page.find("#search").get_attribute("value") == command

    folder.write({name: text for name, text in repository().items() if name.startswith("math/add/")})
    folder.run(*shlex.split(command)[1:])
    assert "int32" in next((folder.path / place).glob("*.csv")).read_text()

    page.follow("#OneHot").shows("OneHot ascend950")
    assert page.texts("#heat .wide") == ["no readable case"]
    assert "tests/st/ttk_kernel_one_hot.csv:2" in page.find("#notes").text
    page.follow("#Sub").shows("Sub ascend950")
    assert shlex.split(page.text("#cases code"))[2] == ODD_FOLDER


def test_the_keyboard_reaches_everything_in_few_stops(page):
    page.open().shows("AddRms ascend950")
    page.press(Keys.TAB, Keys.TAB, Keys.ENTER)
    assert page.focused() == "any dtype: 1 case"
    page.press(Keys.DOWN, Keys.RIGHT, Keys.RIGHT, Keys.DOWN, Keys.UP, Keys.ENTER)
    assert page.text("#cases h3") == "0 cases float32, float32 → float32 · shape: empty"
    page.press(Keys.END)
    assert "values: max" in page.focused()
    page.press(Keys.TAB)
    assert page.focused().startswith("How to read this")

    page.press("/", Keys.DOWN, Keys.DOWN, Keys.ENTER)
    page.shows("Sub ascend950")
    assert page.focused() == "Sub"
    page.press(Keys.TAB)
    assert page.focused() == "float32, float32 → float32 · no case"
    page.press("/", Keys.DOWN, Keys.END)
    assert page.focused() == "Mul" and page.is_in_sight(":focus")


def test_on_a_phone_names_are_whole_and_cases_are_beside_their_square(page):
    page.open("#AddRms", width=390).shows("AddRms ascend950")
    page.find("#heat .total td:last-child button").click()
    assert all(map(page.is_in_sight, (".chosen", "#cases h3", "#heat .total th")))
    page.find("#heat tbody tr:last-child button").click()
    assert all(map(page.is_in_sight, (".chosen span", "#cases code", "#heat thead th")))
    page.press(Keys.ESCAPE)
    search(page, "MaxPool" + Keys.ENTER)
    page.shows(f"{LONG_NAME} ascend950")
    page.until(lambda: page.is_in_sight("#name"))
    too_wide = "return [...document.querySelectorAll('html, #operators a, #name, #cases')]"
    assert page.driver.execute_script(f"{too_wide}.filter((e) => e.scrollWidth > e.clientWidth)") == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_text_has_enough_contrast(page, scheme):
    page.open("#Add?cell=all", scheme=scheme).shows("Add ascend950")
    # Every shade with every outcome, whether or not these cases give it.
    page.driver.execute_script("""
        for (const heat of [0, 1, 2, 3]) for (const outcome of ["", "passing", "failing"])
          byId("maps").append(element("span", { className: `cell heat${heat} ${outcome}` }, `${heat} ${outcome}`));
    """)
    contrasts = page.contrasts()
    assert len(contrasts) > 500
    assert {text: ratio for text, ratio in contrasts if ratio < 4.5} == {}


def test_names_stay_text_and_nothing_needs_a_mouse_or_a_network(page):
    page.open("#Add").shows("Add ascend950")
    assert HOSTILE in page.texts(CASES)
    assert "<b>/op_host/max_def.cpp" in page.texts("#uncounted li")[-1]
    page.follow("#aclnn<script>").shows("aclnn<script>")
    page.follow("#<img src=x>").shows("<img src=x>")
    assert page.texts("img, [title]") == []
    assert page.driver.execute_script("return performance.getEntriesByType('resource')") == []


def test_each_state_has_words_and_each_sentence_is_used():
    assert set(get_args(CellState)) - {"covered"} <= words.CELL_STATES.keys()
    package = files("opconv.coverage.reports")
    parts = [*(package / "page" / "scripts").iterdir(), package / "page" / "data.py", package / "html.py"]
    code = "".join(part.read_text("utf-8") for part in parts)
    known = words.for_scripts()["sentences"].keys()
    assert set(re.findall(r'\bsay\("(\w+)"', code)) <= known <= set(re.findall(r'"(\w+)"', code))


def test_a_change_links_to_its_operators(folder):
    folder.write(add_files(add_row("a"), add_row("b", "int32")))
    for arguments in (["init"], ["add", "."], ["commit", "-m", "base"]):
        git(*arguments)
    folder.write(add_files(add_row("a")))
    text = folder.run("coverage", ".", "--since", "HEAD", "--output-format", "html").stdout
    assert 'href="#Add,ascend950,math/add"' in text
    assert "Covered: 2 of 3 → 1 of 3. Cases: 2 → 1." in text
