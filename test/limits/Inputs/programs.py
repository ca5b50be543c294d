"""Programs that can be made as large as wanted, each in one respect.

Each `@k` takes one `i32` array, and adds to each thread's element what the function
returns beside the source. `programs.py NAME SIZE` prints one.
"""

import sys

BUFFER = "memref<?xi32>"
PRIVATE = "sarek.func private"


def kernel(body, functions=(), parameters=""):
    """`body` starts from `%v0`, and ends in `%v`."""
    lines = [
        *functions,
        f"sarek.kernel @k(%out: {BUFFER}{parameters}) {{",
        "%i = sarek.global_id x",
        "%zero = arith.constant 0 : i32",
        "%one = arith.constant 1 : i32",
        f"%v0 = memref.load %out[%i] : {BUFFER}",
        *body,
        f"memref.store %v, %out[%i] : {BUFFER}",
        "}\n",
    ]
    return "\n".join(lines)


def call(callee, value):
    return f"sarek.call @{callee}({value}) : (i32) -> i32"


def ops(n):
    """A chain of dependent ops that does not fold."""
    body = []
    for at in range(n):
        body.append(f"%m{at} = arith.maxsi %v{at}, %zero : i32")
        body.append(f"%v{at + 1} = arith.addi %m{at}, %one : i32")
    return kernel([*body, f"%v = arith.addi %v{n}, %zero : i32"]), n


def powers(n):
    """Each op grows into hundreds, all in one pass."""
    body = [
        "%w = arith.addi %v0, %one : i32",
        "%p0 = arith.sitofp %w : i32 to f64",
        *[f"%p{at + 1} = math.powf %p{at}, %p0 : f64" for at in range(n)],
        f"%v = arith.fptosi %p{n} : f64 to i32",
    ]
    return kernel(body), 1


def loads(n):
    """Each load's address is the last one's value, which is zero."""
    body = []
    for at in range(n):
        body += [
            f"%o{at} = arith.index_cast %v{at} : i32 to index",
            f"%a{at} = arith.addi %i, %o{at} : index",
            f"%v{at + 1} = memref.load %out[%a{at}] : {BUFFER}",
        ]
    return kernel([*body, f"%v = arith.addi %v{n}, %one : i32"]), 1


def loops(n):
    """Each makes one trip, which only the launch shows."""
    body = ["%end = arith.addi %v0, %one : i32"]
    for at in range(n):
        body += [
            f"%v{at + 1} = scf.for %j = %zero to %end step %one",
            f"iter_args(%a = %v{at}) -> i32 : i32 {{",
            "%m = arith.maxsi %a, %j : i32",
            "%b = arith.addi %m, %one : i32 scf.yield %b : i32 }",
        ]
    return kernel([*body, f"%v = arith.addi %v{n}, %zero : i32"]), n


def terms(n):
    """One condition of `n` alternatives, of which the last holds."""
    body = ["%c0 = arith.constant false"]
    for at in range(n):
        body += [
            f"%k{at} = arith.constant {3 * (n - 1 - at)} : i32",
            f"%e{at} = arith.cmpi eq, %v0, %k{at} : i32",
            f"%c{at + 1} = arith.ori %c{at}, %e{at} : i1",
        ]
    return kernel([*body, f"%v = arith.extui %c{n} : i1 to i32"]), 1


def aggregate(n):
    """An array of `n` numbers is a value, and is indexed by one that is loaded."""
    row = f"!sarek.array<{n} x i32>"
    rows = f"memref<2x{row}>"
    body = [
        f"%rows = sarek.local : {rows}",
        "%at = arith.index_cast %v0 : i32 to index",
        "%first = arith.constant 0 : index",
        f"%zeros = sarek.pack {', '.join(['%zero'] * n)} : {row}",
        f"memref.store %zeros, %rows[%first] : {rows}",
        f"%old = memref.load %rows[%at] : {rows}",
        f"%new = sarek.set %one, %old[%at] : {row}",
        f"memref.store %new, %rows[%at] : {rows}",
        f"%stored = memref.load %rows[%first] : {rows}",
        f"%v = sarek.get %stored[%at] : {row}",
    ]
    return kernel(body), 1


def aggregate_copies(n):
    """Each copy of an array becomes a load and a store for each of its numbers."""
    rows = "memref<2x!sarek.array<16000 x i32>>"
    body = [
        f"%rows = sarek.local : {rows}",
        "%at = arith.index_cast %v0 : i32 to index",
        "%never = arith.cmpi slt, %v0, %zero : i32",
        "scf.if %never {",
    ]
    for at in range(n):
        body += [
            f"%row{at} = memref.load %rows[%at] : {rows}",
            f"memref.store %row{at}, %rows[%i] : {rows}",
        ]
    return kernel([*body, "}", "%v = arith.addi %v0, %one : i32"]), 1


def reductions(n):
    body = [f"%v{at + 1} = sarek.block_reduce max %v{at} : i32" for at in range(n)]
    return kernel([*body, f"%v = arith.addi %v{n}, %one : i32"]), 1


def table(n):
    text = f"memref<{n}xi32>"
    numbers = ",".join(str(1 + at % 7) for at in range(n))
    body = [
        f"%t = memref.get_global @t : {text}",
        "%at = arith.index_cast %v0 : i32 to index",
        f"%v = memref.load %t[%at] : {text}",
    ]
    return kernel(body, [f"memref.global constant @t : {text} = dense<[{numbers}]>"]), 1


def branches(n):
    body = []
    for at in range(n):
        body += [
            f"%c{at} = arith.cmpi sge, %v{at}, %zero : i32",
            f"%v{at + 1} = scf.if %c{at} -> i32 {{",
            f"%w = arith.addi %v{at}, %one : i32",
            f"memref.store %w, %out[%i] : {BUFFER}",
            "scf.yield %w : i32 } else { scf.yield %zero : i32 }",
        ]
    return kernel([*body, f"%v = arith.addi %v{n}, %zero : i32"]), n


def barriers(n):
    shared = "memref<1024xi32, #gpu.address_space<workgroup>>"
    body = [f"%s = sarek.shared : {shared}", "%t = sarek.thread_id x"]
    body += ["%first = arith.constant 0 : index"]
    for at in range(n):
        body += [
            f"memref.store %v{at}, %s[%t] : {shared}",
            "sarek.barrier",
            f"%w{at} = memref.load %s[%first] : {shared}",
            f"%v{at + 1} = arith.addi %w{at}, %one : i32",
            "sarek.barrier",
        ]
    return kernel([*body, f"%v = arith.addi %v{n}, %zero : i32"]), n


def regions(n):
    body = []
    for at in range(n):
        body += [
            f"%k{at} = arith.constant {-n + at} : i32",
            f"%c{at} = arith.cmpi sgt, %v0, %k{at} : i32",
            f"scf.if %c{at} {{",
        ]
    body += [f"%old = sarek.atomic add %out[%i], %one : {BUFFER}", "}" * n]
    return kernel([*body, f"%v = memref.load %out[%i] : {BUFFER}"]), 1


def guarded_ops(n, depth=250):
    """On the CPU, each guard would get its own unmasked copy of the `n` ops."""
    body = ["%t = sarek.thread_id x", "%low = arith.index_cast %t : index to i32"]
    for at in range(depth):
        body += [
            f"%k{at} = arith.constant {at + 64} : i32",
            f"%c{at} = arith.cmpi ne, %low, %k{at} : i32",
            f"scf.if %c{at} {{ memref.store %k{at}, %out[%i] : {BUFFER}",
        ]
    body += [f"%v{at + 1} = arith.muli %v{at}, %v{at} : i32" for at in range(n)]
    body += [f"memref.store %v{n}, %out[%i] : {BUFFER}", "}" * depth]
    return kernel([*body, f"%v = memref.load %out[%i] : {BUFFER}"]), 0


def launches(n):
    """A pipeline launches a kernel of over 16,000 ops `n` times."""
    source, added = doubling_calls(14)
    launch = f"sarek.launch @k grid [1] block [64] (%out) : {BUFFER}\n"
    return f"{source}sarek.pipeline @p(%out: {BUFFER}) {{\n{launch * n}}}\n", n * added


def calls(n, fan=1):
    """Each function calls the one before it `fan` times."""
    head = "(%x0: i32) -> i32 {"
    functions = [
        f"{PRIVATE} @f0{head} %one = arith.constant 1 : i32",
        "%y = arith.addi %x0, %one : i32 sarek.return %y : i32 }",
    ]
    for at in range(n):
        steps = [f"%x{k + 1} = {call(f'f{at}', f'%x{k}')}" for k in range(fan)]
        functions += [f"{PRIVATE} @f{at + 1}{head}", *steps]
        functions += [f"sarek.return %x{fan} : i32 }}"]
    return kernel([f"%v = {call(f'f{n}', '%v0')}"], functions), fan**n


def long_calls(n, length=100):
    """Each function adds `length` times, and calls the one before it."""
    head = "(%x0: i32) -> i32 {"
    functions = [f"{PRIVATE} @f0{head} sarek.return %x0 : i32 }}"]
    for at in range(n):
        functions += [f"{PRIVATE} @f{at + 1}{head} %one = arith.constant 1 : i32"]
        functions += [
            f"%x{k + 1} = arith.addi %x{k}, %one : i32" for k in range(length)
        ]
        functions += [f"%y = {call(f'f{at}', f'%x{length}')} sarek.return %y : i32 }}"]
    return kernel([f"%v = {call(f'f{n}', '%v0')}"], functions), n * length


def doubling_calls(n):
    return calls(n, fan=2)


def nested_calls(n, depth=100):
    """Each function calls the one before it from `depth` regions down."""
    head = f"(%out: {BUFFER}, %x: i32) {{"
    signature = f": ({BUFFER}, i32) -> ()"
    functions = [
        f"{PRIVATE} @f0{head} %i = sarek.global_id x %one = arith.constant 1 : i32",
        f"%old = sarek.atomic add %out[%i], %one : {BUFFER} sarek.return }}",
    ]
    for at in range(n):
        functions.append(f"{PRIVATE} @f{at + 1}{head}")
        for level in range(depth):
            functions += [
                f"%k{level} = arith.constant {1 + at * depth + level} : i32",
                f"%c{level} = arith.cmpi ne, %x, %k{level} : i32",
                f"%i{level} = sarek.global_id x",
                f"%old{level} = sarek.atomic max %out[%i{level}], %x : {BUFFER}",
                f"scf.if %c{level} {{",
            ]
        functions += [f"sarek.call @f{at}(%out, %x) {signature}", "}" * depth]
        functions.append("sarek.return }")
    body = [f"sarek.call @f{n}(%out, %v0) {signature}"]
    return kernel([*body, f"%v = memref.load %out[%i] : {BUFFER}"], functions), 1


def exits(n):
    body = []
    for at in range(n):
        body += [
            f"%c{at} = arith.cmpi slt, %v{at}, %zero : i32",
            f"scf.if %c{at} {{ sarek.return }}",
            f"%v{at + 1} = arith.addi %v{at}, %one : i32",
            f"memref.store %v{at + 1}, %out[%i] : {BUFFER}",
        ]
    return kernel([*body, f"%v = arith.addi %v{n}, %zero : i32"]), n


def cases(n):
    body = [
        "%at = arith.index_cast %v0 : i32 to index",
        "%v = scf.index_switch %at -> i32",
    ]
    for at in range(n):
        body += [
            f"case {n - 1 - at} {{ %w = arith.constant {at + 1} : i32",
            f"memref.store %w, %out[%i] : {BUFFER} scf.yield %w : i32 }}",
        ]
    return kernel([*body, "default { scf.yield %zero : i32 }"]), n


def recursive_calls(n):
    """A recursive function inlines `doubling_calls` early, for their shared array."""
    shared = "memref<1xi32, #gpu.address_space<workgroup>>"
    functions = [f"{PRIVATE} @f0() {{ %s = sarek.shared : {shared} sarek.return }}"]
    for at in range(n):
        twice = f"sarek.call @f{at}() : () -> () " * 2
        filler = " ".join(f"%k{k} = arith.constant {k} : i32" for k in range(100))
        functions.append(f"{PRIVATE} @f{at + 1}() {{ {filler} {twice} sarek.return }}")
    functions += [
        f"{PRIVATE} @r(%c: i1) max_depth 2 {{",
        "scf.if %c { sarek.call @r(%c) : (i1) -> () }",
        f"sarek.call @f{n}() : () -> () sarek.return }}",
    ]
    body = ["%c = arith.cmpi slt, %v0, %zero : i32", "sarek.call @r(%c) : (i1) -> ()"]
    return kernel([*body, "%v = arith.addi %v0, %one : i32"], functions), 1


def long_instances(n):
    """A function of `n` ops has 1,024 instances."""
    return instances(10, [f"%k{at} = arith.constant {at} : i32" for at in range(n)])


def instances(n, filler=()):
    """Each function instantiates the one before it with two new types."""
    head, variable = "<T: any>() {", "!sarek.var<T>"
    functions = [f"{PRIVATE} @f0{head}", *filler, "sarek.return }"]
    for at in range(n):
        functions.append(f"{PRIVATE} @f{at + 1}{head}")
        for other in ("i8", "i16"):
            functions.append(
                f"sarek.call @f{at}<!sarek.tuple<{variable}, {other}>>() : () -> ()"
            )
        functions.append("sarek.return }")
    body = [f"sarek.call @f{n}<i8>() : () -> ()", "%v = arith.addi %v0, %one : i32"]
    return kernel(body, functions), 1


def conversions(n):
    """Each op becomes a few, in a pass that does not count them."""
    body = ["%x = arith.sitofp %v0 : i32 to f32"]
    body += [f"%n{at} = arith.fptosi %x : f32 to i32" for at in range(n)]
    return kernel([*body, "%v = arith.addi %v0, %one : i32"]), 1


def unrolled(n):
    body = [
        f"%n = arith.constant {n} : i32",
        "%v = scf.for %j = %zero to %n step %one iter_args(%a = %v0) -> i32 : i32 {",
        "%m = arith.maxsi %a, %j : i32",
        "%b = arith.addi %m, %one : i32",
        f"scf.yield %b : i32 }} {{sarek.unroll = {n}}}",
    ]
    return kernel(body), n


def array(n, op, space=""):
    text = f"memref<{n}xi32{space}>"
    body = [
        f"%a = sarek.{op} : {text}",
        f"%n = arith.constant {n} : index",
        "%first = arith.constant 0 : index",
        "%step = arith.constant 1 : index",
        "scf.for %j = %first to %n step %step {",
        f"memref.store %one, %a[%j] : {text} }}",
        "%at = arith.index_cast %v0 : i32 to index",
        f"%w = memref.load %a[%at] : {text}",
        "%v = arith.addi %v0, %w : i32",
    ]
    return kernel(body), 1


def local(n):
    return array(n, "local")


def shared(n):
    return array(n, "shared", ", #gpu.address_space<workgroup>")


def arguments(n):
    """The launch passes 1 for each."""
    body = [f"%v{at + 1} = arith.addi %v{at}, %p{at} : i32" for at in range(n)]
    parameters = "".join(f", %p{at}: i32" for at in range(n))
    body.append(f"%v = arith.addi %v{n}, %zero : i32")
    return kernel(body, parameters=parameters), n


def with_types(lines, last):
    unused = f"{PRIVATE} @f(%x: {last}) {{ sarek.return }}"
    return kernel(["%v = arith.addi %v0, %one : i32"], [*lines, unused]), 1


def aliases(n):
    lines = [f"!t{at + 1} = !sarek.tuple<!t{at}>" for at in range(n)]
    return with_types(["!t0 = i8", *lines], f"!t{n}")


def doubling_aliases(n):
    lines = [f"#a{at + 1} = [#a{at}, #a{at}]" for at in range(n)]
    return with_types(["#a0 = [1]", *lines], "i8")


def affine_terms(n):
    terms = " + ".join(f"d0 floordiv {at + 2}" for at in range(n))
    return with_types([f"#map = affine_map<(d0) -> ({terms})>"], "i8")


if __name__ == "__main__":
    print(globals()[sys.argv[1]](int(sys.argv[2]))[0], end="")
