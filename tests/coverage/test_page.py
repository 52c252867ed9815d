import pytest
from selenium.webdriver.support.ui import Select, WebDriverWait

from tests.coverage import browser
from tests.coverage.repository import ADD_TABLE, add_definition, add_files, add_row, definition, run_json
from tests.validators.builders import atk_case

HOSTILE = "<script>document.title='run'</script><img src=x onerror=\"document.title='run'\">"


@pytest.mark.skipif(
    not (browser.CHROMIUM and browser.DRIVER), reason="chromium and chromedriver are not on PATH"
)
def test_search_sort_and_drill_down_in_a_browser(folder):
    rows = add_row(HOSTILE), add_row("中文用例", "float16", (4, 16)), add_row("other", "float16")
    folder.write(add_files(*rows) | {"atk.json": [atk_case(0, api="<script>")]})
    folder.write({"算子/sub/op_host/sub_def.cpp": add_definition("FLOAT BF16 INT8 INT16", op="Sub")})
    folder.write({"<b>/op_host/max_def.cpp": definition("Max", "Unknown(this);")})
    folder.write({"math/mul/op_host/mul_def.cpp": add_definition("FLOAT", op="Mul")})
    folder.write({"run.txt": run_json(ADD_TABLE, (1, "中文用例", "pass"))})
    folder.run("coverage", ".", "--results", "run.txt", "--output-format", "html", "-o", "page.html")

    with browser.chromium() as driver:

        def find(selector):
            return driver.find_element("css selector", selector)

        def texts(selector):
            return driver.execute_script(
                "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)", selector
            )

        def wait_for(heading):
            WebDriverWait(driver, 60, 0.05).until(lambda _: texts("#maps h2") == [heading])

        names, cases = "#operators td button", "#cases td:first-child"
        driver.get((folder.path / "page.html").as_uri())
        wait_for("Add ascend950")
        assert "25.0% 2 of 8" in find("#summary").text
        assert "<b>/op_host/max_def.cpp" in texts("#uncounted li")[-1]

        assert texts(names) == ["Sub", "Add", "Mul"]
        find("[data-sort=op] button").click()
        assert texts(names) == ["Add", "Mul", "Sub"]
        find("[data-sort=op] button").click()
        assert texts(names) == ["Sub", "Mul", "Add"]
        find("#chart button").click()
        assert texts(names) == ["Sub", "Mul"]
        find("#chart button").click()

        assert texts(cases) == ["中文用例", HOSTILE, "other"]
        find("#heat [title^='f16, f16 → f16:']").click()
        assert texts(cases) == ["中文用例", "other"]
        find("#heat .passing[title^='f16, f16 → f16, aligned']").click()
        assert texts("#cases td") == [
            "中文用例",
            "pass",
            "float16[4,16], float16[4,16]",
            "384 B",
            "ttk_kernel_add_st.csv:3",
        ]

        find("#search").send_keys("算子")
        assert texts(names) == ["Sub"]
        find(names).click()
        wait_for("Sub ascend950")
        driver.refresh()
        wait_for("Sub ascend950")
        Select(find("#level")).select_by_value("api")
        find(names).click()
        wait_for("aclnn<script> ")

        assert driver.title == "Test case coverage"
        assert driver.execute_script(
            "return [document.images.length, performance.getEntriesByType('resource').length]"
        ) == [0, 0]
        assert driver.get_log("browser") == []
