import pytest

from opconv.cpp import GiveUp, Opaque

GROWING_MACRO = "#define M0 x\n" + "".join(f"#define M{n + 1} M{n} M{n} M{n}\n" for n in range(30))


@pytest.mark.parametrize(
    ("body", "before", "reason"),
    [
        ("while (true) {}", "", "too many steps"),
        ("Main();", "", "nested too deeply"),
        ("A a;", "struct A { A a; };", "nested too deeply"),
        ("return A;", "extern const int B; const int A = B; const int B = A;", "nested too deeply"),
        ("return F<0>();", "template <int N> int F() { return F<N + 1>(); }", "nested too deeply"),
        ("T40 t;", "using T0 = int;" + "".join(f"using T{n + 1} = std::pair<T{n}, T{n}>;" for n in range(40)), "nested too deeply"),
        ("M30;", GROWING_MACRO, "too much text"),
        ("std::vector<int> v(1ULL << 40);", "", "too long"),
        ("std::vector<int> v(9); while (true) v.insert(v.end(), v.begin(), v.end());", "", "too long"),
        ("int a[9000][9000][9000];", "", "too much data"),
        ('std::string s = "x"; while (true) s += s;', "", "too long"),
        ('std::vector<std::string> v; while (true) v.push_back(std::string(19000, \'x\'));', "", "too much data"),
        ("int n = 0; for (int i = 0; i < 20; i++) if (Cores() > i) n++; return n;", "", "too many paths"),
        ("return " + "(" * 3000 + "1" + ")" * 3000 + ";", "", "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)  # fmt: skip
def test_excess_ends_with_a_reason(outcomes, body, before, reason):
    assert reason in outcomes(f"{before}\nint Main() {{ {body} }}")[-1].gave_up.reason


def test_macros_and_headers_that_name_themselves_end(outcomes):
    (outcome,) = outcomes(
        '#include "a.h"\n#define K (K + 1)\nint Main() { return K; }',
        a_h='#include "b.h"\nconst int K = 1;',
        b_h='#include "a.h"\n#include "b.h"',
    )
    assert outcome.value == 2


def test_a_long_chain_of_headers_ends(outcomes):
    found = outcomes('#include "n0.h"', **{f"n{n}_h": f'#include "n{n + 1}.h"' for n in range(60)})
    assert isinstance(found, GiveUp)
    assert "nested too deeply" in found.reason


@pytest.mark.parametrize("name", ["../outside.h", "{folder}/outside.h", "link.h", "linked/outside.h"])
def test_nothing_outside_the_repository_is_included(outcomes, tmp_path, name):
    (tmp_path / "outside.h").write_text("const int SECRET = 1;")
    (tmp_path / "repo").mkdir()
    if "link" in name:
        try:
            (tmp_path / "repo/link.h").symlink_to(tmp_path / "outside.h")
            (tmp_path / "repo/linked").symlink_to(tmp_path, target_is_directory=True)
        except OSError:
            pytest.skip("links cannot be made here")
    main = '#include "{}"\nint Main() {{ return SECRET; }}'
    assert outcomes(main.format("inside.h"), inside_h="const int SECRET = 1;")[0].value == 1
    assert isinstance(outcomes(main.format(name.format(folder=tmp_path.as_posix())))[0].value, Opaque)
