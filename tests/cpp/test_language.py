"""Small programs with the results that g++ gives."""

import shutil
import subprocess

import pytest

# The name, the result, the body of `long Main()`, and what stands before it.
PROGRAMS = [
    ("unsigned_wraps", 4294967295, "uint32_t a = 0; a -= 1; return a;", ""),
    ("signed_meets_unsigned", 2, "int a = -1; size_t b = 3; uint32_t c = 3; int64_t d = -1; return (a < b) + 2 * (d < c) + 4 * (a < c);", ""),
    ("small_types_promote", 44 + 300, "uint8_t a = 200, b = 100; uint8_t c = a + b; return c + (a + b);", ""),
    ("string_over_two_lines", 42, 'return 10 * Length("a(\\\n)b") + 2;', "#define Length(text) std::string(text).size()"),
    ("leading_zeros", 61, "return __builtin_clzl(5);", ""),
    ("length_of_an_array_of_objects", 334, "int plain[2] = {}; return 100 * (sizeof(ROWS) / sizeof(Row)) + 10 * (sizeof(ROWS) / sizeof(ROWS[0])) + sizeof(plain) / sizeof(int16_t);", "struct Row { int a; bool b; }; const Row ROWS[] = {{1, true}, {2, true}, {3, false}};"),
    ("division_truncates", -31, "return -7 / 2 * 10 + -7 % 2;", ""),
    ("float32_rounds", 16777216, "float a = 16777216; a += 1; return a;", ""),
    ("float_is_not_double", 1, "float a = 0.1; return (a != 0.1) && (a == 0.1f);", ""),
    ("shifts", (1 << 40) + 1, "return (1ULL << 40) + (0x80000000 >> 31);", ""),
    ("conditional_has_one_type", 4294967295, "bool t = true; unsigned u = 1; return t ? -1 : u;", ""),
    ("less_is_no_template", 1, "int a = 5, x = 2; if (a < 0 || a >= Twice<int>(x)) return 1; return a<0 || a>=Twice<int>(9);", "template <typename T> T Twice(T x) { return 2 * x; }"),
    ("brackets_are_no_cast", 1, "int a = 7, b = 2, c = 3; return (a) - b * c;", ""),
    ("cast_of_a_negative", 255, "return (Byte) -1;", "using Byte = uint8_t;"),
    ("empty_c_string_is_true", 1, 'const char* s = ""; return s ? 1 : 0;', ""),
    ("array_or_vector", 12, "int a[] = {1, 2}; std::vector<int> v = {1}; return 10 * Kind(a) + Kind(v);", "int Kind(const int* p) { return 1; } int Kind(const std::vector<int>& v) { return 2; }"),
    ("overload_by_number", 123, "return 100 * F(1) + 10 * F(1.5) + F(size_t(1));", "int F(int) { return 1; } int F(double) { return 2; } int F(size_t) { return 3; }"),
    ("most_derived_override", 2, "D d; return d.Run();", "struct A { virtual int F() { return 1; } int Run() { return F(); } }; struct B : virtual A {}; struct C : virtual A { int F() override { return 2; } }; struct D : B, C {};"),
    ("no_override_in_constructor", 1, "B b; return b.x;", "struct A { int x; A() { x = F(); } virtual int F() { return 1; } }; struct B : A { int F() override { return 2; } };"),
    ("hidden_member", 12, "B b; return 10 * b.Get() + b.x;", "struct A { int x = 1; int Get() { return x; } }; struct B : A { int x = 2; };"),
    ("methods_outside_the_class", 13, "N::A a(3); return a.Plus() + N::A::K;", "namespace N { class A { public: static constexpr int K = 6; explicit A(int x); int Plus(int y = 4) const; private: int x_; }; A::A(int x) : x_{x} {} int A::Plus(int y) const { return x_ + y; } }"),
    ("namespaces", 21, "return 10 * B::F() + A::F();", "namespace A { const int K = 1; int F() { return K; } } namespace B { const int K = 2; int F() { return K; } }"),
    ("copies_and_references", 321, "S a; S b = a; S& c = a; S* d = &a; b.v[0] = 2; c.n = 3; d->v.push_back(1); return 100 * a.n + 10 * b.v[0] + a.v[1];", "struct S { int n = 0; std::vector<int> v = {0}; };"),
    ("out_parameters", 57, "int a = 0; std::vector<int> v(2); Set(a, 5); Set(v[1], 7); return 10 * a + v.at(1);", "void Set(int& x, int y) { x = y; }"),
    ("reference_member", 4, "S s; R r(s); r.s.n = 4; return s.n;", "struct S { int n = 0; }; struct R { S& s; R(S& x) : s(x) {} };"),
    ("lambda_captures", 15, "int a = 1, b = 1; auto f = [a, &b](int x) { b = x; return a; }; a = 9; int r = f(5); return 10 * r + b;", ""),
    ("class_template", 44, "Box<uint8_t, 2> b; b.items[1] = 300; return b.items[1] + b.items[0];", "template <typename T, int N> struct Box { T items[N] = {}; };"),
    ("variadic_template", 6, "return Sum(1, 2, 3);", "int Sum() { return 0; } template <typename T, typename... R> int Sum(T a, R... rest) { return a + Sum(rest...); }"),
    ("if_constexpr", 21, "return 10 * K<float>() + K<int>();", "template <typename T> int K() { if constexpr (std::is_same<T, int>::value) return 1; else return 2; }"),
    ("maps_and_sets", 2317, 'std::map<std::string, int> m = {{"b", 2}, {"a", 1}}; m["c"] += 7; std::set<int> s{3, 3, 1}; long r = s.size() * 10 + *s.rbegin(); for (const auto& [k, v] : m) if (k != "b") r = r * 10 + v; return m.find("z") == m.end() ? r : 0;', ""),
    ("algorithms", 24321, "std::vector<long> v = {2, 4, 1, 3}; std::sort(v.begin(), v.end(), std::greater<long>()); return std::accumulate(v.begin(), v.end(), 1L, std::multiplies<long>()) * 1000 + v[1] * 100 + v[2] * 10 + *std::min_element(v.begin(), v.end());", ""),
    ("accumulate_in_its_start_type", 0, "std::vector<long> v = {1L << 32}; return std::accumulate(v.begin(), v.end(), 0);", ""),
    ("strings", 141, 'std::string s = "nchw"; std::transform(s.begin(), s.end(), s.begin(), ::toupper); return 100 * (s == "NCHW") + 10 * s.size() + s.find(\'C\');', ""),
    ("switch_falls_through", 11, "int r = 0; switch (E::B) { case E::A: r += 100; case E::B: r += 10; default: r += 1; break; case E::C: r = 0; } return r;", "enum class E { A = 2, B, C };"),
    ("loops", 8, "int r = 0; for (int i = 0; ; ++i) { if (i % 2) continue; if (i > 4) break; r += i; } do { r++; } while (r < 8); return r;", ""),
    ("function_pointers", 9, 'std::vector<std::pair<std::string, Fn>> t = {{"sq", Sq}}; return t.begin()->second(3);', "using Fn = int (*)(int); int Sq(int x) { return x * x; }"),
    ("method_pointers", 7, "A a; return a.Run();", "struct A { int F(int x) { return x + 4; } int Run() { int (A::*f)(int) = &A::F; return (this->*f)(3); } };"),
    ("tuples", 125, "int a, b, c = 0; std::tie(a, b) = std::make_tuple(1, 2); Five(std::tie(c)); return 100 * a + 10 * b + c;", "void Five(std::tuple<int&> t) { auto& x = std::get<0>(t); x = 5; }"),
    ("statics", 3, "Next(); Next(); return Next();", "int Next() { static int n = 0; return ++n; }"),
    ("aggregates", 231, "Row rows[] = {{1, {2, 3}}, {}}; return 100 * rows[0].v[0] + 10 * rows[0].v[1] + rows[0].n + rows[1].n + sizeof(int64_t) - 8;", "struct Row { int n; std::vector<int> v; };"),
    ("smart_pointers", 6, "std::unique_ptr<A> p; if (!p) p = std::make_unique<A>(6); return p->n;", "struct A { int n; A(int x) : n(x) {} };"),
    ("macros", 38, "return CAT(1, 0) + CALL(Three) + CALL(Times, 4, 5) + strlen(TEXT(a + b));", "#define CAT(a, b) a##b\n#define TEXT(x) #x\n#define CALL(f, ...) Use(f, ##__VA_ARGS__)\nint Three() { return 3; } int Times(int a, int b) { return a * b; }\nint Use(int (*f)()) { return f(); } int Use(int (*f)(int, int), int a, int b) { return f(a, b); }"),
    ("macros_open_and_close_a_class", 5, "Made m; return m.F();", "#define OPEN(n) struct n { int F() {\n#define CLOSE } };\nOPEN(Made) int x = 5; return x; CLOSE"),
    ("known_conditions", 2, "\n#if LEVEL > 1 && defined(LEVEL)\nreturn 2;\n#else\nreturn 1;\n#endif\n", "#define LEVEL 2"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("result", "body", "before"), [pytest.param(*row[1:], id=row[0]) for row in PROGRAMS]
)
def test_result(outcomes, result, body, before):
    (outcome,) = outcomes(f"{before}\nlong Main() {{ {body} }}\n")
    assert (outcome.gave_up, outcome.doubt, outcome.value) == (None, None, result)


@pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")
def test_the_compiler_gives_these_results(tmp_path):
    headers = "algorithm cstdint cstdio cstring functional map memory numeric set string tuple vector"
    source = "".join(f"#include <{name}>\n" for name in headers.split())
    source += "".join(
        f"namespace {name} {{\n{before}\nlong Main() {{ {body} }}\n}}\n" for name, _, body, before in PROGRAMS
    )
    source += "int main() {" + "".join(f'printf("%ld\\n", {row[0]}::Main());' for row in PROGRAMS) + "}"
    (tmp_path / "all.cpp").write_text(source)
    subprocess.run(["g++", "-std=c++17", "-w", "all.cpp", "-o", "all"], cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "all"], capture_output=True, check=True).stdout
    assert dict(zip([row[0] for row in PROGRAMS], map(int, printed.split()), strict=True)) == {
        row[0]: row[1] for row in PROGRAMS
    }
