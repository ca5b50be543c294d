"""The faults that plant.py plants. Each is a file, its right text, and a wrong one."""

COMPILER = {
    "shift": (
        "lib/Transforms/DefineArithmetic.cpp",
        "getBitWidth(count.getType()) - 1",
        "31",
    ),
    "saturation": (
        "lib/Transforms/DefineArithmetic.cpp",
        "FloatPredicate::OGE, x, high",
        "FloatPredicate::OGT, x, high",
    ),
    "rounding": ("lib/Transforms/DefineArithmetic.cpp", "b.bitXor(x, y), 0", "x, 0"),
    "barrier": (
        "lib/Optimize/DropBarriers.cpp",
        "(written || alsoWritten)",
        "(written && alsoWritten)",
    ),
    "alias": (
        "lib/Optimize/ForwardAccesses.cpp",
        "return mayAlias(known.buffer, buffer);",
        "return known.buffer == buffer;",
    ),
    "uniformity": (
        "lib/Analysis/Uniformity.cpp",
        "depend(op.getCondition(), result);",
        ";",
    ),
    "stride": (
        "lib/Analysis/Uniformity.cpp",
        "static_cast<uint64_t>(coefficient) *",
        "std::abs(static_cast<int64_t>(coefficient)) *",
    ),
    "mask": (
        "lib/Target/Cpu/VectorizeControl.cpp",
        "restrict(mask, op.getCondition(), false));",
        "mask);",
    ),
}

BOUNDS, CLAIMS = "lib/Proof/Bounds.cpp", "lib/Proof/Claims.cpp"
CONDITIONS, STEPS = "lib/Proof/Conditions.cpp", "lib/Proof/Steps.cpp"
INTERVALS, EDGES = "runtime/abi/Intervals.cpp", "lib/Optimize/Edges.cpp"
PROOF = {
    "guard-bound": (CONDITIONS, "predicate == slt || predicate == ult;", "1;"),
    "guard-sign": (
        CONDITIONS,
        "isUnsigned ? steps.isNatural(right) : steps.constant(1)",
        "steps.constant(1)",
    ),
    "guard-either": (
        CONDITIONS,
        "truth ? isa<arith::AndIOp>(op) : isa<arith::OrIOp>(op)",
        "isa<arith::AndIOp, arith::OrIOp>(op)",
    ),
    "guard-distance": (INTERVALS, "- a.high, third)", "- a.high, third + 1)"),
    "guard-unequal": (INTERVALS, "(a.high == b.low)", "2 * (a.high == b.low)"),
    "flag": (
        "lib/Proof/Flags.cpp",
        "llvm::all_of(sources, holds)",
        "holds(sources.back())",
    ),
    "last-id": (BOUNDS, "kMaxInt - 1), count, 1)", "kMaxInt - 1), count, 2)"),
    "last-counter": (BOUNDS, "all, begin), end, 1)", "all, begin), end, 2)"),
    "last-step": (INTERVALS, "- getExcess(a.high)", "- getExcess(a.high) - 1"),
    "wrap-sum": (
        STEPS,
        "width < 64 ? wrap(result, width) : result",
        "false ? a : result",
    ),
    "wrap-truncation": (STEPS, "return wrap(source, width);", "return source;"),
    "wrap-unsigned": (STEPS, "return asUnsigned(source, from);", "return source;"),
    "widening": (INTERVALS, "known.high = type.high;", "next.high = known.high;"),
    "remainder": (INTERVALS, "Wide{1}}) - 1;", "Wide{2}}) - 2;"),
    "bit-mask": (INTERVALS, "b.low >= 0 ? b.high :", "b.low >= 0 ? b.high - 1 :"),
    "from-end": (
        CLAIMS,
        "steps.isNatural(get(op->getOperand(0)))",
        "steps.isNatural(steps.add(Rule::Add, get(op->getOperand(0)), "
        "steps.constant(1)))",
    ),
    "narrow-op": (
        CLAIMS,
        "word = steps.whole(32)",
        "word = steps.constant(INT32_MIN, int64_t{1} << 31)",
    ),
    "narrow-carried": (CLAIMS, "? steps.whole(32)", "? steps.whole(33)"),
    "narrow-shift": ("lib/Proof/Narrow.cpp", "isUInt<5>", "isUInt<6>"),
    "premise": (
        "lib/Proof/Launches.cpp",
        "claims.insert(proof.claims[position]);",
        "if (claims.empty()) claims.insert(proof.claims[position]);",
    ),
    "split-thread": (EDGES, "(threads - 1) : 0", "(threads - 2) : 0"),
    "split-trip": (EDGES, "getUpperBound()), -1)", "getUpperBound()), -2)"),
    "split-offset": (EDGES, "max(family.highestOffset", "min(family.highestOffset"),
    "split-size": (EDGES, "Predicate::ult, end, limit", "Predicate::ule, end, limit"),
}
