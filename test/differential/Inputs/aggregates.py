"""Generates records, tuples, arrays and variants."""

from arithmetic import Arithmetic
from kinds import Number, Product, choose_aggregate


class Aggregates(Arithmetic):
    def offer(self, scope):
        return [*super().offer(scope), self.aggregate]

    def choose_kind(self, scope):
        if scope.typed and self.chance(0.5):
            return self.random.choice(scope.typed[-4:])[1]
        return (
            choose_aggregate(self.random) if self.chance(0.3) else self.choose_number()
        )

    def value(self, scope, kind):
        if isinstance(kind, Number):
            return super().value(scope, kind)
        same = [name for name, other in scope.typed if other == kind]
        return self.random.choice(same) if same else self.make(scope, kind)

    def make(self, scope, kind):
        if isinstance(kind, Product):
            members = [self.value(scope, member) for _, member in kind.members]
            return self.emit(f"sarek.pack {', '.join(members)} : {kind.text}")
        made = []
        for case, payload in self.random.sample(kind.cases, 2):
            case += f"({self.value(scope, payload)})" if payload else ""
            made.append(self.emit(f"sarek.wrap {case} : {kind.text}"))
        return self.select(self.condition(scope), *made, kind.text)

    def choose_path(self, scope, kind):
        """The way to a member of a product, and that member's kind."""
        steps = []
        while isinstance(kind, Product) and (not steps or self.chance(0.7)):
            step, member = self.random.choice(kind.members)
            if kind.text.startswith("!sarek.array") and self.chance(0.7):
                step = self.index(self.op("remui", self.pick(scope), len(kind.members)))
            steps.append(step)
            kind = member
        return f"[{', '.join(steps)}]", kind

    def step(self, scope, a, kind):
        if isinstance(kind, Number):
            return super().step(scope, a, kind)
        if isinstance(kind, Product):
            path, member = self.choose_path(scope, kind)
            old = self.emit(f"sarek.get {a}{path} : {kind.text}")
            new = self.step(scope, old, member)
            path = path if self.chance(0.5) else self.path_to(scope, kind, member, path)
            return self.emit(f"sarek.set {new}, {a}{path} : {kind.text}")
        return self.select(self.condition(scope), a, self.make(scope, kind), kind.text)

    def path_to(self, scope, kind, member, fallback):
        path, found = self.choose_path(scope, kind)
        return path if found == member else fallback

    def map_members(self, value, kind, function):
        return [
            function(self.emit(f"sarek.get {value}[{step}] : {kind.text}"), member)
            for step, member in kind.members
        ]

    def flush(self, value, kind):
        if isinstance(kind, Number):
            return super().flush(value, kind)
        if self.abilities.denormals:
            return value
        members = self.map_members(value, kind, self.flush)
        return self.emit(f"sarek.pack {', '.join(members)} : {kind.text}")

    def match(self, value, kind, arm):
        """`arm(position, payload, kind)` writes an arm, and gives its i32."""
        result = self.emit(f"sarek.match {value} : {kind.text} -> i32")
        has_default = self.chance(0.2)
        for position, (case, member) in enumerate(kind.cases):
            payload = self.name()
            head = f"case {case}({payload})" if member else f"case {case}"
            if has_default and position == len(kind.cases) - 1:
                head, member = "default", None
            self.lines.append(head + " {")
            given = arm(position, payload, member)
            self.lines += [f"sarek.yield {given} : i32", "}"]
        return result

    def digest(self, value, kind):
        if isinstance(kind, Number):
            return super().digest(value, kind)
        if isinstance(kind, Product):
            total, *others = self.map_members(value, kind, self.digest)
            for other in others:
                total = self.mix(total, other)
            return total

        def arm(position, payload, member):
            tag = self.constant(position)
            return self.mix(self.digest(payload, member), tag) if member else tag

        return self.match(value, kind, arm)

    def aggregate(self, scope):
        kind = choose_aggregate(self.random)
        self.observe(scope, self.step(scope, self.make(scope, kind), kind), kind)
