"""A card as a PMML 4.4 Scorecard."""

import re
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from woe_spark.kernel.bins.frozen import Variable
from woe_spark.kernel.bins.matching import code_slots, has_long_codes, match_categories
from woe_spark.kernel.bins.points import Scoring
from woe_spark.kernel.columns.values import Value, family, text_of
from woe_spark.kernel.errors import InputError, sample_of
from woe_spark.version import __version__

_NO_REASON = "(no further reason)"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_pmml(variables: Sequence[Variable], scoring: Scoring, card_hash: str) -> str:
    if taken := [v.name for v in variables if v.name in scoring.schema.names]:
        raise InputError(f"PMML cannot have both an input and an output called {sample_of(taken)}")
    root = Element("PMML", xmlns="http://www.dmg.org/PMML-4_4", version="4.4")
    header = SubElement(root, "Header", description=f"woe_spark scorecard {card_hash}")
    SubElement(header, "Application", name="woe_spark", version=__version__)
    fields = SubElement(root, "DataDictionary")
    card = SubElement(
        root,
        "Scorecard",
        functionName="regression",
        initialScore="0",
        useReasonCodes=str(bool(scoring.reasons)).lower(),
        reasonCodeAlgorithm="pointsBelow",
        baselineMethod="other",
    )
    schema = SubElement(card, "MiningSchema")
    card.append(_outputs(scoring))
    cleaning = Element("LocalTransformations")
    characteristics = Element("Characteristics")
    for index, variable in enumerate(variables):
        kind = "continuous" if _data_type(variable) == "double" else "categorical"
        SubElement(
            fields, "DataField", name=variable.name, optype=kind, dataType=_data_type(variable)
        )
        SubElement(schema, "MiningField", name=variable.name)
        # Under half a point less: no loss is then no reason, and ties go in the card's order.
        base = scoring.bases[index] - (index + 1) / 2048
        characteristic = SubElement(
            characteristics,
            "Characteristic",
            name=variable.name,
            reasonCode=scoring.wording[index],
            baselineScore=repr(base),
        )
        for test, slot in _tests(variable, cleaning):
            SubElement(
                characteristic, "Attribute", partialScore=str(scoring.points[index][slot])
            ).append(test)
    if scoring.reasons:
        # Past the last reason, some evaluators repeat it. So this one is always last, and is then taken out.
        last = SubElement(
            characteristics, "Characteristic", reasonCode=_NO_REASON, baselineScore="0.25"
        )
        SubElement(last, "Attribute", partialScore="0").append(Element("True"))
    card.extend([cleaning, characteristics] if len(cleaning) else [characteristics])
    indent(root)
    text = tostring(root, "unicode")
    if found := _NOT_IN_XML.search(text):
        raise InputError(f"a name, category or reason holds {found[0]!r}, which XML cannot")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _data_type(variable: Variable) -> str:
    if variable.type == "number":
        return "double"
    if variable.source == "text" or has_long_codes(variable.slots.of_value):
        return "string"
    return "double" if family(variable.source) == "number" else "boolean"


def _outputs(scoring: Scoring) -> Element:
    outputs = Element("Output")
    number = {"optype": "continuous", "dataType": "double"}
    SubElement(outputs, "OutputField", number, name="score", feature="predictedValue")
    above = _apply("-", Element("FieldRef", field="score"), scoring.offset)
    odds = _apply("exp", _apply("/", above, scoring.factor))
    SubElement(outputs, "OutputField", number, name="pd", feature="transformedValue").append(
        _apply("/", 1.0, _apply("+", 1.0, odds))
    )
    text = {"optype": "categorical", "dataType": "string"}
    for rank, name in enumerate(scoring.schema.names[2:], 1):
        ranked = f"woe_spark_{name}"
        SubElement(
            outputs,
            "OutputField",
            text,
            name=ranked,
            feature="reasonCode",
            rank=str(rank),
            isFinalResult="false",
        )
        is_real = _apply("notEqual", Element("FieldRef", field=ranked), _NO_REASON)
        SubElement(outputs, "OutputField", text, name=name, feature="transformedValue").append(
            _apply("if", is_real, Element("FieldRef", field=ranked))
        )
    return outputs


def _tests(variable: Variable, cleaning: Element) -> Iterator[tuple[Element, int]]:
    """Predicates and their slots. The first that holds wins."""
    name, slots = variable.name, variable.slots
    yield _test(name, "isMissing"), slots.missing
    if variable.type == "number":
        for code, slot in code_slots(variable, variable.source).items():
            yield _test(name, "equal", code), slot
        for cut, slot in zip(slots.cuts, slots.intervals):
            yield _test(name, "lessThan" if variable.closed == "left" else "lessOrEqual", cut), slot
        yield Element("True"), slots.intervals[-1]
        return
    is_text = _data_type(variable) == "string"
    match = match_categories(variable, "text" if is_text else variable.source)
    for text, slot in match.padded.items():
        yield _test(name, "equal", text), slot
    trimmed = _derived(cleaning, name, "trimBlanks") if is_text else name
    for category, slot in match.slots.items():
        yield _test(trimmed, "equal", category), slot
    lowered = _derived(cleaning, trimmed, "lowercase") if match.blanks else name
    for word in match.blanks:
        yield _test(lowered, "equal", word), slots.missing
    # With no predicate that holds, an evaluator gives no score.
    if variable.unseen != "error":
        yield Element("True"), slots.unseen or 0


def _test(field: str, operator: str, value: Value | None = None) -> Element:
    test = Element("SimplePredicate", field=field, operator=operator)
    if value is not None:
        test.set("value", repr(value) if isinstance(value, float) else text_of(value))
    return test


def _derived(cleaning: Element, field: str, function: str) -> str:
    name = f"{function}({field})"
    made = SubElement(cleaning, "DerivedField", name=name, optype="categorical", dataType="string")
    made.append(_apply(function, Element("FieldRef", field=field)))
    return name


def _apply(function: str, *arguments: Element | float | str) -> Element:
    applied = Element("Apply", function=function)
    for argument in arguments:
        if isinstance(argument, Element):
            applied.append(argument)
        else:
            kind = "string" if isinstance(argument, str) else "double"
            SubElement(applied, "Constant", dataType=kind).text = str(argument)
    return applied
