"""The C for each PTX instruction that our kernels and CuPy's use. Any other is an error.

Each function takes the instruction's ``Operands``, whose first is usually the destination.
``native/lane.h`` has what the C calls.
"""

from tests.software_driver.operands import FLOATS, c_type, identifier, width
from tests.software_driver.ptx import split

TRANSLATORS = {}
WAITING = {"bar", "barrier", "match", "shfl", "vote"}
"""The instructions at which a lane waits for others."""
UNSUPPORTED_MODIFIERS = {"cc", "sat", "rz", "rm", "rp", "f16x2", "bf16", "NaN", "arrive", "red"}

OPERATORS = {"add": "+", "sub": "-", "and": "&", "or": "|", "xor": "^"}
COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
ROUNDINGS = {"rni": "rint", "rzi": "trunc", "rmi": "floor", "rpi": "ceil"}
ATOMIC_UPDATES = {
    "add": "old + given",
    "and": "old & given",
    "or": "old | given",
    "xor": "old ^ given",
    "min": "given < old ? given : old",
    "max": "given > old ? given : old",
    "exch": "given",
    "cas": "old == given ? last : old",
}


def to_c(operands):
    if operands.opcode not in TRANSLATORS or UNSUPPORTED_MODIFIERS & {*operands.modifiers}:
        name = ".".join([operands.opcode, *operands.modifiers])
        raise NotImplementedError(f"the software driver lacks the instruction {name}")
    return TRANSLATORS[operands.opcode](operands)


def translates(*opcodes):
    def register(function):
        TRANSLATORS.update(dict.fromkeys(opcodes, function))
        return function

    return register


def _wrapping(operands, position):
    """An operand for arithmetic. Integers are unsigned there, since in C only those wrap round."""
    return operands[position] if operands.type in FLOATS else f"(uint64_t){operands[position]}"


def _math(name, operands):
    """The name of a function of math.h, in the instruction's precision."""
    return name + ("f" if operands.type == "f32" else "")


# Moving and converting


@translates("mov")
def _move(operands):
    """``{a, b}`` on either side stands for the parts of the other, the lowest first."""
    targets, sources = operands.vector(0), operands.vector(1)
    if len(targets) == len(sources) == 1:
        return operands.result(operands.value(1, operands.untyped), operands.untyped)
    bits = width(operands.type) // (len(targets) * len(sources))
    if len(sources) > 1:
        parts = (operands.read(text, f"b{bits}") for text in sources)
        return operands.result(
            " | ".join(f"(uint64_t){p} << {bits * i}" for i, p in enumerate(parts))
        )
    writes = (operands.write(t, f"b{bits}", f"whole >> {bits * i}") for i, t in enumerate(targets))
    return f"{{ uint64_t whole = {operands[1]}; {' '.join(writes)} }}"


@translates("ld", "st")
def _load_or_store(operands):
    is_load, ptx_type = operands.opcode == "ld", operands.untyped
    registers, pointer = operands.vector(not is_load), operands.pointer(is_load)
    if "param" not in operands.modifiers:
        pointer = f"aligned({pointer}, {len(registers) * width(ptx_type) // 8})"
    statements = [f"{c_type(ptx_type)}* at = (void*){pointer};"]
    for i, register in enumerate(registers):
        if not is_load:
            statements.append(f"at[{i}] = {operands.read(register, ptx_type)};")
        elif "volatile" in operands.modifiers:  # which may meet the atomics of other blocks
            statements.append(operands.write(register, ptx_type, f"RELAXED_LOAD(at + {i})"))
        else:
            statements.append(operands.write(register, ptx_type, f"at[{i}]"))
    return f"{{ {' '.join(statements)} }}"


@translates("cvta")
def _convert_address(operands):
    """Only shared memory has addresses of its own."""
    if "shared" not in operands.modifiers:
        return operands.result(operands[1])
    sign = "-" if "to" in operands.modifiers else "+"
    return operands.result(f"{operands[1]} {sign} (uint64_t)lane->shared")


@translates("cvt")
def _convert(operands):
    target, source = operands.types
    value = operands.value(1, source)
    for rounding in ROUNDINGS.keys() & operands.modifiers:
        value = f"{ROUNDINGS[rounding]}((double){value})"
    if source in FLOATS and target not in FLOATS:
        value = (
            f"saturated_{'signed' if target[0] == 's' else 'unsigned'}({value}, {width(target)})"
        )
    return operands.result(value)


@translates("selp")
def _select(operands):
    first, second = (operands.value(position, operands.untyped) for position in (1, 2))
    return operands.result(f"{operands.value(3, 'pred')} ? {first} : {second}", operands.untyped)


# Arithmetic


@translates("add", "sub", "and", "or", "xor")
def _binary(operands):
    symbol = OPERATORS[operands.opcode]
    return operands.result(f"{_wrapping(operands, 1)} {symbol} {_wrapping(operands, 2)}")


@translates("mul", "mad", "fma")
def _multiply(operands):
    target, has_addend = operands.type, operands.opcode != "mul"
    if target in FLOATS and has_addend:
        arguments = ", ".join(operands[position] for position in (1, 2, 3))
        return operands.result(f"{_math('fma', operands)}({arguments})")
    product = f"{_wrapping(operands, 1)} * {_wrapping(operands, 2)}"
    if "wide" in operands.modifiers:
        target = f"{target[0]}{2 * width(target)}"
    if "hi" in operands.modifiers:
        whole = "__int128" if target[0] == "s" else "unsigned __int128"
        product = f"(uint64_t)(({whole}){operands[1]} * {operands[2]} >> {width(target)})"
    addend = f" + {operands.value(3, target)}" if has_addend else ""
    return operands.result(product + addend, target)


@translates("div", "rem")
def _divide(operands):
    """A GPU does not trap when it divides an integer by 0."""
    quotient = f"{operands[1]} {'/' if operands.opcode == 'div' else '%'} {operands[2]}"
    return operands.result(
        quotient if operands.type in FLOATS else f"{operands[2]} ? {quotient} : -1"
    )


@translates("min", "max")
def _extreme(operands):
    first, second = operands[1], operands[2]
    if operands.type in FLOATS:
        return operands.result(f"f{operands.opcode}({first}, {second})")
    order = "<" if operands.opcode == "min" else ">"
    return operands.result(f"{first} {order} {second} ? {first} : {second}")


@translates("abs")
def _absolute(operands):
    if operands.type in FLOATS:
        return operands.result(f"fabs({operands[1]})")
    return operands.result(f"{operands[1]} < 0 ? -{_wrapping(operands, 1)} : {operands[1]}")


@translates("neg")
def _negate(operands):
    return operands.result(f"-{_wrapping(operands, 1)}")


@translates("sqrt")
def _square_root(operands):
    return operands.result(f"{_math('sqrt', operands)}({operands[1]})")


@translates("rcp")
def _reciprocal(operands):
    return operands.result(f"1 / {operands[1]}")


@translates("setp")
def _compare(operands):
    """Floats compare false with NaN, unless the comparison ends in u, for unordered."""
    destination, _, _ = operands.texts
    name, first, second = operands.modifiers[0], operands[1], operands[2]
    unordered = f"({first} != {first} || {second} != {second})"
    if name in ("nan", "num"):
        holds = unordered if name == "nan" else f"!{unordered}"
    else:
        holds = f"{first} {COMPARISONS[name[:2]]} {second}"
        if operands.type in FLOATS:
            holds = f"{unordered} || {holds}" if name[2:] == "u" else f"!{unordered} && {holds}"
    return operands.write(destination, "pred", holds)


# Bits


@translates("not")
def _invert(operands):
    return operands.result(("!" if operands.type == "pred" else "~") + operands[1])


@translates("shl", "shr")
def _shift(operands):
    """A shift by the whole width or more leaves only the sign."""
    amount, value = operands.value(2, "u32"), operands[1]
    if operands.opcode == "shl":
        shifted, rest = f"(uint64_t){value} << {amount}", "0"
    else:
        shifted, rest = f"{value} >> {amount}", f"-({value} < 0)"
    return operands.result(f"{amount} < {width(operands.type)} ? {shifted} : {rest}")


@translates("popc")
def _count_ones(operands):
    return operands.result(f"__builtin_popcountll({operands[1]})", "u32")


@translates("clz")
def _count_leading_zeros(operands):
    return operands.result(f"{width(operands.type)} - bit_length({operands[1]})", "u32")


@translates("bfind")
def _find_highest_bit(operands):
    assert operands.type[0] == "u", "a negative number would be inverted first"
    length = f"bit_length({operands[1]})"
    if "shiftamt" in operands.modifiers:
        return operands.result(f"{operands[1]} ? {width(operands.type)} - {length} : -1", "u32")
    return operands.result(f"{length} - 1", "u32")


@translates("brev")
def _reverse_bits(operands):
    return operands.result(f"reversed_bits({operands[1]}) >> {64 - width(operands.type)}")


@translates("bfe")
def _extract_field(operands):
    assert operands.type[0] == "u", "a signed field would be extended"
    start, length = operands.value(2, "u8"), operands.value(3, "u8")
    return operands.result(f"(uint64_t){operands[1]} >> {start} & low_bits({length})")


@translates("bfi")
def _insert_field(operands):
    start, length = operands.value(3, "u8"), operands.value(4, "u8")
    field = f"(low_bits({length}) << {start})"
    return operands.result(
        f"({operands[2]} & ~{field}) | ((uint64_t){operands[1]} << {start} & {field})"
    )


@translates("prmt")
def _permute_bytes(operands):
    assert operands.modifiers == ["b32"], "the other modes choose their bytes differently"
    return operands.result(f"permuted_bytes({operands[1]}, {operands[2]}, {operands[3]})")


# Control


@translates("bra")
def _branch(operands):
    return f"goto {identifier(operands.texts[0])};"


@translates("ret")
def _return(operands):
    return "return;"


@translates("trap")
def _trap(operands):
    return 'fail("a kernel trapped");'


@translates("call")
def _call(operands):
    """As in ``call (result), name, (first, second)``. Results and arguments are variables."""
    (name,) = (text for text in operands.texts if not text.startswith("("))
    lists = (split(text[1:-1]) for text in operands.texts if text != name)
    pointers = "".join(f"{identifier(variable)}, " for names in lists for variable in names)
    return f"{identifier(name)}(lane, (void*[]){{{pointers}0}});"


# Meeting other threads


@translates("atom")
def _atomic(operands):
    (update,) = (ATOMIC_UPDATES[name] for name in operands.modifiers if name in ATOMIC_UPDATES)
    kind = c_type(operands.type)
    return f"""{{
        {kind}* at = aligned({operands.pointer(1)}, sizeof({kind}));
        {kind} given = {operands[2]}, last = {operands[-1]}, old, updated;
        __atomic_load(at, &old, __ATOMIC_RELAXED);
        do updated = {update}; while (!RELAXED_EXCHANGE(at, &old, &updated));
        {operands.result("old")}
    }}"""


@translates("bar", "barrier")
def _barrier(operands):
    if "warp" in operands.modifiers:
        return f"lane->meet(lane, {operands.value(0, 'u32')}, 0);"
    assert operands.texts == ["0"], "named barriers are for a part of the block"
    return "lane->wait_for_block(lane);"


@translates("shfl")
def _shuffle(operands):
    """The destination may be ``value|predicate``, which says whether the source lane exists."""
    value, _, predicate = operands.texts[0].partition("|")
    mode = operands.modifiers[1].upper()
    return f"""{{
        int source = source_lane(lane->number, {mode}, {operands[2]}, {operands[3]});
        lane->meet(lane, {operands[4]}, {operands[1]});
        {operands.write(value, "b32", "lane->offers[source < 0 ? lane->number : source]")}
        {operands.write(predicate or "_", "pred", "source >= 0")}
    }}"""


@translates("vote")
def _vote(operands):
    """A ballot's bits also say whether any lane agrees. All do if none disagrees."""
    mask, predicate = operands.value(2, "u32"), operands.value(1, "pred")
    if operands.modifiers[1] == "all":
        return operands.result(f"!lanes_offering(lane, {mask}, {predicate}, 0)")
    assert operands.modifiers[1] in ("any", "ballot")
    return operands.result(f"lanes_offering(lane, {mask}, {predicate}, 1)")


@translates("match")
def _match(operands):
    assert operands.modifiers[0] == "any"
    mask = operands.value(2, "u32")
    return operands.result(f"lanes_offering(lane, {mask}, {operands[1]}, {operands[1]})", "u32")
