"""Answers that students might give to the assignments."""

# For each question, the body of its function, written twice in ways unlike ours. Some change their arguments.
RIGHT = {
    "confusion": [
        "pairs = list(zip(gold, predicted))\nreturn [[pairs.count((a, b)) for b in labels] for a in labels]",
        """counts = np.zeros((len(labels),) * 2)
while gold:
    counts[labels.index(gold.pop()), labels.index(predicted.pop())] += 1
return counts""",
    ],
    "weighted_f1": [
        """total = 0
for n, row in enumerate(matrix):
    if row[n]:
        precision, recall = row[n] / matrix[:, n].sum(), row[n] / row.sum()
        total += 2 * precision * recall / (precision + recall) * row.sum()
return total / matrix.sum()""",
        """precision, recall = np.diag(matrix) / matrix.sum(0), np.diag(matrix) / matrix.sum(1)  # which warns
return np.average(np.nan_to_num(2 / (1 / precision + 1 / recall)), weights=matrix.sum(1))""",
    ],
    "cohen_kappa": [
        "same = np.equal.outer(np.array(a, object), np.array(b, object))\n"
        "return 1 - (1 - same.diagonal().mean()) / (1 - same.mean())",
        """from fractions import Fraction
observed = Fraction(sum(x == y for x, y in zip(a, b)), len(a))
a.sort()
chance = Fraction(sum(x == y for x in a for y in b), len(a) ** 2)
return (observed - chance) / (1 - chance)""",
    ],
    "tree_distance": [
        """heads.insert(0, None)
up = [a]
while up[-1]:
    up.append(heads[up[-1]])
steps = 0
while b not in up:
    b, steps = heads[b], steps + 1
return steps + up.index(b)""",
        """A = np.eye(len(heads) + 1)
for word, head in enumerate(heads, 1):
    A[word, head] = A[head, word] = 1
return next(k for k in range(len(A)) if np.linalg.matrix_power(A, k)[a, b])""",
    ],
    "las": [
        """right = total = 0
while gold:
    (head, relation), found = gold.pop(), parsed.pop()
    total += relation != "punct"
    right += relation != "punct" and found == (head, relation)
return right / total""",
        "gold, parsed = np.array(gold), np.array(parsed)\nreturn (gold == parsed).all(1)[gold[:, 1] != 'punct'].mean()",
    ],
    "gcn_layer": [
        """near = [{n} | {w for w, h in enumerate(heads, 1) if h == n} | set(heads[n - 1 : n]) for n in range(len(x))]
return [sum(x[j] @ W / (len(own) * len(near[j])) ** 0.5 for j in own).clip(0) for own in near]""",
        """A = np.zeros((len(x), len(x)))
A[range(1, len(x)), heads] = 1
A = A + A.T + np.eye(len(x))
x /= A.sum(1, keepdims=True) ** 0.5
return (np.diag(A.sum(1) ** -0.5) @ A @ x @ W).clip(0).astype("float32")""",
    ],
    "calibration_error": [
        """total = 0
for n in range(bins):
    inside = (confidence >= n / bins) & ((confidence < (n + 1) / bins) | (n == bins - 1))
    if inside.any():
        total += inside.mean() * abs(confidence[inside].mean() - correct[inside].mean())
return total""",
        """number = np.digitize(confidence, np.linspace(0, 1, bins + 1)[1:-1])
confidence -= correct
return sum(abs(confidence[number == n].sum()) for n in set(number)) / len(number)""",
    ],
    "mcnemar": [
        """a, n = int((a_correct > b_correct).sum()), int((a_correct != b_correct).sum())
return sum(math.comb(n, k) * 0.5**n for k in range(n + 1) if abs(2 * k - n) >= abs(2 * a - n))""",
        """gains, chances = a_correct.astype(int) - b_correct, np.ones(1)
for _ in gains.nonzero()[0]:
    chances = np.convolve(chances, [0.5, 0, 0.5])
return chances[abs(np.arange(len(chances)) - len(chances) // 2) >= abs(gains.sum())].sum()""",
    ],
    "sign_flip_test": [
        """sums = [0]
for d in differences:
    sums = [s + sign * d for s in sums for sign in (1, -1)]
return sum(abs(s) + 1e-9 >= abs(sums[0]) for s in sums) / len(sums)""",
        """real, n = abs(differences.mean()), len(differences)
np.abs(differences, out=differences)
signs = 1 - 2 * (np.arange(2**n)[:, None] >> np.arange(n) & 1)
return (abs((signs * differences).mean(1)) > real - 1e-9).mean()""",
    ],
}

# For each question, two slips in our own answer: what it says, and what the slip says in its place.
WRONG = {
    "confusion": [
        ("counts[labels.index(true), labels.index(found)]", "counts[labels.index(found), labels.index(true)]"),
        ("+= 1", "= 1"),
    ],
    "weighted_f1": [("(f1 * true)", "(f1 * predicted)"), ("np.maximum(true + predicted, 1)", "(true + predicted)")],
    "cohen_kappa": [
        ("a.count(label) * b.count(label)", "(a.count(label) + b.count(label)) ** 2 / 4"),
        ("return (observed - chance)", "chance = 1 / len({*a, *b})\n    return (observed - chance)"),
    ],
    "tree_distance": [
        ("len(ancestors(a) ^ ancestors(b))", "abs(a - b)"),
        ("len(ancestors(a) ^ ancestors(b))", "len(ancestors(a)) + len(ancestors(b)) - 2"),
    ],
    "las": [('if true[1] != "punct"])', 'if found[1] != "punct"])'), ("true == found", "true[0] == found[0]")],
    "gcn_layer": [
        ("np.sqrt(np.outer(degree, degree))", "degree[:, None]"),
        ("@ x @ W, 0)", "@ np.maximum(x, 0) @ W, 0)"),
    ],
    "calibration_error": [
        ("np.abs(gaps).sum()", "abs(gaps.sum())"),
        ("np.minimum((confidence * bins).astype(int), bins - 1)", "np.ceil(confidence * bins).astype(int)"),
    ],
    "mcnemar": [
        ("min(1, 2 * tail / 2 ** (only_a + only_b))", "2 * tail / 2 ** (only_a + only_b)"),
        ("min(only_a, only_b)", "only_b"),
    ],
    "sign_flip_test": [
        ("np.abs(means) >= abs(differences.mean()) - 1e-9)", "means >= differences.mean() - 1e-9) * 2"),
        (" - 1e-9", ""),
    ],
}

MODEL = """class MyModel(SaGE):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        {}

    def forward(self, E, sentences, graphs):
        x_sem, x_syn = self.semantic(E, sentences), self.syntax(graphs)
        {}
        return self.classify(self.dropout(torch.cat([x_sem, x_syn], dim=-1)))"""

# Week 4's models, each as a line of __init__ and a line of forward. The right ones must pass every test.
RIGHT_MODELS = [
    ("self.gate, self.out = nn.Parameter(torch.zeros(1)), nn.LazyLinear(64)", "x_syn = self.gate * self.out(x_syn)"),
    ("self.scale = nn.Parameter(torch.ones(1))", "x_syn = self.scale * x_syn"),
    ("pass", "x_sem = nn.functional.dropout(x_sem, 0.3, self.training)"),
]
SMALL = "self.semantic.transformer = None"  # so that 100 steps take little time
WRONG_MODELS = {
    "batching": [
        ("pass", "x_sem = x_sem - x_sem.mean(0)"),
        ("pass", "x_syn = x_syn * sentences.pad(E)[..., :1].mean(1)"),
    ],
    "reads_the_tree": [("pass", "x_syn = x_sem"), ("self.syntax.layers = nn.ModuleList()", "pass")],
    "gradients": [
        ("self.forgotten = nn.Linear(2, 2)", "x_syn = x_syn.tanh()"),
        ("pass", "x_sem = torch.where(x_sem > 0, x_sem.sqrt(), 0)"),
    ],
    "overfits": [
        (SMALL, "return nn.Linear(128, 3)(torch.cat([x_sem, x_syn], dim=-1))"),
        (SMALL, "x_sem, x_syn = x_sem.mean(0).expand_as(x_sem), x_syn.mean(0).expand_as(x_syn)"),
    ],
}
