"""Definitions with conditions, configs and code of other kinds around them."""

from opconv.operators.declared.signature import UnreadDeclaration

X = 'Input("x").DataType({DT_FLOAT});'


def test_a_condition_around_one_chip_leaves_the_rest_certain(define):
    signature = define(
        X + 'AICore().AddConfig("ascend950");\n#ifdef A2\nAICore().AddConfig("ascend910b");\n#endif\n'
    )
    assert (signature.chips, signature.inputs[0].dtypes) == (("ascend950", "ascend910b"), ("float32",))


def test_a_condition_around_a_parameter_is_unreadable(define):
    found = define(X + '\n#ifdef NEW\nInput("y").DataType({DT_FLOAT});\n#endif\n')
    assert isinstance(found, UnreadDeclaration)
    assert ("preprocessor condition" in found.reason, found.line) == (True, 5)


def test_a_condition_in_one_chips_tensors_is_unreadable(define):
    body = 'OpAICoreConfig c;\n#ifdef NEW\nc.Input("x").DataType({DT_INT8});\n#endif\nAICore().AddConfig("ascend950", c);'
    assert isinstance(define(X + body), UnreadDeclaration)


def test_tensors_on_a_config_alone(define):
    signature = define(f'OpAICoreConfig c; c.{X} AICore().AddConfig("ascend950", c);')
    assert signature.on("ascend950").combinations == ((("float32", "ND"),),)


def test_a_variadic_macro_in_another_function(define):
    before = '#define SAY(text, ...) printf(text, ##__VA_ARGS__)\nvoid Tile() { SAY("a"); }'
    assert define(X, before).inputs[0].name == "x"
