"""The commands in Chinese, and what must not depend on the language."""

import json
import re
import shutil

import pytest

from opconv import language
from opconv.language import join_messages, tr, worded
from opconv.support.pool import ordered_map
from opconv.support.words import counted
from opconv.validators.registry import rules_page
from tests.conftest import ROOT

HEADER = "testcase_name,op_name,input_shapes,input_dtypes,output_shapes,output_dtypes,input_data_ranges\n"
ROWS = """a,add,"((2,),(3,))","'float32'","((2,),)","'float32'",
b,add,"((2,),(2,))",float32,"((3,),)","'float32'","((5,1),)"
"""
CHINESE = re.compile("[\u4e00-\u9fff]")


@pytest.fixture
def chinese():
    language.set_language("zh")
    yield
    language.set_language("en")


@pytest.fixture
def table(tmp_path):
    (tmp_path / "t.csv").write_text(HEADER + ROWS)


def test_a_message_is_a_plain_string_in_english():
    assert type(tr("line {line}", line=3)) is type(counted(2, "case")) is str


def test_a_message_stays_english_and_carries_nested_translations(chinese):
    error = ValueError(tr("it is read-only"))
    message = "x: " + join_messages(tr("; "), [tr("warning: {text}", text=error), counted(1200, "case")])
    assert (message, worded(message)) == (
        "x: warning: it is read-only; 1,200 cases",
        "x: 警告：它是只读文件；1,200 个用例",
    )


def test_users_text_is_neither_translated_nor_a_template(chinese):
    assert [worded(tr("case {case}", case=name)) for name in ("error", "{0}")] == ["用例 error", "用例 {0}"]


def test_a_worker_that_is_not_forked_has_the_language(chinese, monkeypatch):
    import multiprocessing

    spawning = multiprocessing.get_context("spawn")
    monkeypatch.setattr(multiprocessing, "get_context", lambda *_: spawning)
    assert list(map(worded, ordered_map(tr, ["rename one", "delete it"], 2))) == [
        "请重命名其中一个",
        "请删除它",
    ]


@pytest.mark.parametrize(
    ("variables", "expected"),
    [({"LANG": "zh_CN.UTF-8"}, "zh"), ({"LC_ALL": "C", "LANG": "zh_CN"}, "en"), ({"LANGUAGE": "", "LC_MESSAGES": "zh_TW"}, "zh"), ({}, "en")],
)  # fmt: skip
def test_the_locale(monkeypatch, variables, expected):
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.setenv(name, variables.get(name, ""))
    assert language.locale_language() == expected


def test_the_option_goes_before_the_setting_and_that_before_the_locale(opconv, table, tmp_path, monkeypatch):
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    assert "已检查 1 个文件中的 2 个用例" in opconv("lint").stderr
    (tmp_path / "opconv.toml").write_text('language = "en"\n')
    assert "checked 2 cases in 1 file" in opconv("lint").stderr
    assert "Bad: " in opconv("rule", "empty-row").stdout
    assert "反例：" in opconv("rule", "empty-row", "--lang", "zh").stdout


def test_only_the_sentences_of_findings_differ(opconv, table):
    en, zh = (
        json.loads(opconv("lint", "--output-format", "json", "--lang", lang).stdout) for lang in ("en", "zh")
    )
    assert len(zh["findings"]) >= 4
    for english, translated in zip(en["findings"], zh["findings"], strict=True):
        for key in ("message", "help"):
            assert not CHINESE.search(english.pop(key)) and CHINESE.search(translated.pop(key))
    assert en == zh


def test_a_baseline_is_the_same_in_both_languages(opconv, table, tmp_path):
    for lang in ("en", "zh"):
        opconv("lint", "t.csv", "--write-baseline", f"{lang}.json", "--lang", lang)
    assert (tmp_path / "en.json").read_bytes() == (tmp_path / "zh.json").read_bytes()
    done = opconv("lint", "t.csv", "--baseline", "en.json", "--strict", "--lang", "zh")
    assert (done.returncode, done.stdout) == (0, "")


def test_written_files_are_the_same_in_both_languages(opconv, samples, tmp_path):
    written = {}
    for lang in ("en", "zh"):
        home = shutil.copytree(samples / "math/add", tmp_path / lang / "add").parent
        done = opconv("convert", "add", "--from", "atk", "--to", "ttk", "-o", "out", "--lang", lang, cwd=home)
        assert bool(CHINESE.search(done.stderr)) == (lang == "zh")
        written[lang] = {
            path.relative_to(home): path.read_bytes() for path in home.glob("out/**/*.*") if path.is_file()
        }
    assert written["en"] and written["en"] == written["zh"]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("lint --output-format markdown", ["### 用例检查", "**错误** incompatible-inputs: `shape [2] 与 [3] 无法广播`"]),
        ("coverage SAMPLES --output-format markdown", ["### 用例覆盖率", "| 最大的缺口 | 芯片 |"]),
        ("coverage SAMPLES --output-format html", ['<html lang="zh-CN">', "<title>用例覆盖率</title>", json.dumps("显示全部")]),
        ("run t.csv --case b", ["失败 b（t.csv）", "声明为 [3]，但", "1 个用例：通过 0，失败 1"]),
    ],
)  # fmt: skip
def test_reports(opconv, table, samples, command, words):
    arguments = [samples if word == "SAMPLES" else word for word in command.split()]
    report = opconv(*arguments, "--lang", "zh").stdout
    assert [one for one in words if one not in report] == []


def test_the_chinese_page_of_rules_is_up_to_date(chinese):
    assert (ROOT / "docs/rules.zh-CN.md").read_text("utf-8") == rules_page(), "run make docs"
