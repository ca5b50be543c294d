"""Makes records and variants in a kernel, and takes variants apart."""

from ..classes import Instance
from ..diagnostics import Diagnostic
from ..ir.builder import Block, Builder
from ..ir.module import spell_name
from ..ir.values import Operand, Value
from ..types import BOOL, RecordType, VariantType
from .conversions import constant, convert_named, pack, split, unpack


def construct(b: Builder, cls: type[Instance], fields: list[Operand]) -> Value:
    """A record, or a case of a variant, from the values of its fields."""
    members = [
        convert_named(b, field, member, f"field '{name}' of {cls.__name__}")
        for (name, member), field in zip(cls._fields.items(), fields, strict=True)
    ]
    made = cls._sarek_type
    if isinstance(made, RecordType):
        return pack(b, members, made)
    assert isinstance(made, VariantType)
    if cls._tag is None:
        raise Diagnostic(f"make a {made} by calling one of its cases")
    label = spell_name(made.names[cls._tag])
    if payload := made.payloads[cls._tag]:
        label += f"({members[0] if cls._is_bare else pack(b, members, payload)})"
    return b.op(f"sarek.wrap {label} : {b.spell(made)}", made)


def take_apart(
    b: Builder, value: Value, cls: type[Instance]
) -> tuple[Value, list[Operand]]:
    """Whether a variant is of the case `cls`, and if it is, the case's fields."""
    variant = value.type
    assert isinstance(variant, VariantType) and cls._tag is not None
    declared = cls._sarek_type
    assert isinstance(declared, VariantType)
    payload = declared.payloads[cls._tag]
    bound = [b.new_value(payload)] if payload else []
    with b.inside(Block()) as taken:
        b.emit("sarek.yield" + b.typed([constant(b, True, BOOL), *bound]))
    with b.inside(Block()) as other:
        b.emit("sarek.yield" + b.typed([constant(b, False, BOOL), *b.undefined(bound)]))
    results = [b.new_value(BOOL), *(b.new_value(item.type) for item in bound)]
    label = spell_name(variant.names[cls._tag]) + (f"({bound[0]})" if bound else "")
    head = f"sarek.match {value} : {b.spell(variant)} -> ({b.types(results)})"
    b.nest(results, head, f"case {label} {{", taken, "} default {", other, "}")
    if not payload:
        return results[0], []
    return results[0], [unpack(b, results[1])] if cls._is_bare else split(b, results[1])
