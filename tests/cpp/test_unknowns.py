import pytest

from opconv.cpp import GiveUp, Native, NativeLibrary, Opaque, method


def results(found):
    assert [outcome.gave_up for outcome in found] == [None] * len(found)
    return {"?" if isinstance(outcome.value, Opaque) else outcome.value for outcome in found}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if (Cores() > 8) return 1; return 2;", {1, 2}),
        ("switch (Cores()) { case 1: return 1; case 2: return 2; } return 3;", {1, 2, 3}),
        ("return Cores() > 8 && false;", {0}),
        ("int n = 0; if (Cores() && ++n) {} return n;", {0, 1}),
        ("uint64_t size = 0; GetSize(1, size); return size;", {"?"}),
        ("uint64_t size = 0; GetSize(&size); return size;", {"?"}),
        ("S s; Fill(s); return s.n;", {"?"}),
        ("S s; platform->Fill(s.n); return s.n;", {"?"}),
        ("std::vector<int> v; Fill(v); return v.size();", {"?"}),
        ("int a[2] = {1, 2}; a[Cores()] = 0; return a[1];", {"?"}),
        ("const int n = 4; Use(n); return n;", {4}),
        ("int n; return n;", {"?"}),
        ("uint8_t n = Cores(); n = 300; return n;", {44}),
        ("int n = 0; Writer w(n); w.n = 1; return n;", {"?"}),
        ("int64_t a[] = {1, 2}; return reinterpret_cast<int32_t*>(a)[1];", {"?"}),
        ("\n#ifdef SET_BY_THE_BUILD\nreturn 1;\n#endif\nreturn 2;", {1, 2}),
    ],
)
def test_what_is_unknown_is_not_assumed(outcomes, body, expected):
    before = "struct S { int n = 0; }; struct Writer { int& n; Writer(int& x) : n(x) {} };"
    assert results(outcomes(f"{before} long Main() {{ {body} }}")) == expected


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("int F(long) { return 1; } int F(double) { return 2; } int Main() { return F(Cores()) + G(); } ", None),
        ("int F(long, S&) { return 1; } int F(double, S&) { return 2; } int Main() { S s; return F(Cores(), s); }", "not clear which F"),
        ("int Main() { int z = 0; return 1 / z; }", "divides by zero"),
        ("int Main() { std::vector<int> v; return v[0]; }", "outside an array"),
        ("int Main() { S* p = nullptr; return p->n; }", "null pointer"),
        ("int Main() { CHECK(true, return 1); return 2; }", "macro from a missing header"),
    ],
)  # fmt: skip
def test_a_tie_or_a_fault_gives_no_result(outcomes, source, reason):
    (outcome,) = outcomes(f"struct S {{ int n; }};\n\n{source}")
    if reason is None:  # a function of plain values only loses its result
        assert isinstance(outcome.value, Opaque)
    else:
        assert reason in outcome.gave_up.reason
        assert outcome.gave_up.site[1] == 3


def test_an_error_in_another_function_does_no_harm(outcomes):
    assert results(outcomes("void Other() { what @ is ( this ); } int Main() { return 1; }")) == {1}


def test_a_declared_function_is_found_beside_its_header(outcomes):
    found = outcomes(
        '#include "util.h"\nint Main() { return Add(1); }',
        util_h="int Add(int a, int b = 2);",
        util_cpp='#include "util.h"\nint Add(int a, int b) { return a + b; }',
    )
    assert results(found) == {3}


class Box(Native):
    secret = 7

    @method("Size")
    def size(self):
        return 3


@pytest.mark.parametrize(
    "use", ["box->size()", "box->secret", "box->__class__", "box->methods", "box->copy()", '__import__("os")', 'eval("1")', 'std::string("a").upper()']
)  # fmt: skip
def test_only_marked_methods_can_be_reached(outcomes, use):
    assert results(outcomes("int Main(Box* box) { return box->Size(); }", arguments=[Box()])) == {3}
    assert results(outcomes(f"auto Main(Box* box) {{ return {use}; }}", arguments=[Box()])) == {"?"}


def test_a_failure_in_a_native_is_a_reason(outcomes):
    (outcome,) = outcomes(
        "int Main() { return Broken(); }", NativeLibrary(functions={"Broken": lambda: {}["key"]})
    )
    assert isinstance(outcome.gave_up, GiveUp)
