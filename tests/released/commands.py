"""The commands whose outputs, as the first release wrote them, are kept in `data`."""

PORT = 18471
SOLVER, WRITER, READER, JUDGE, RATER = (
    f"server/{role}@http://127.0.0.1:{PORT}/v1" for role in ("solver", "writer", "reader", "judge", "rater")
)

# In the order in which they were run, from inside `data`.
COMMANDS = {
    "generate": "generate --family abelian -n 3 -o templates.jsonl",
    "narrator": "build --family int -n 3 -o narrated.jsonl",
    "random": "build --size 1x3 -n 3 --wording random --seed 1 -o random.jsonl",
    "translator": f"build --size 1x3 -n 8 --translator {WRITER} --back-translator {READER} --solver {SOLVER} "
    "--tellings 2 --rollouts 2 --all-rollouts -o translated.jsonl",
    "search": f"build --size 1x3 -n 18 --search --solver {SOLVER} --rollouts 1 -o searched.jsonl",
    "run": f"run --size 1x3 -n 2 --model {SOLVER} -o run",
    "eval": f"eval narrated.jsonl --model {SOLVER} --judge {JUDGE} --samples 2 --temperature 0.7 -o eval",
    "diagnose": f"diagnose --size 1x3 -n 2 --abstract all --model {SOLVER} -o diagnose",
    "suite": f"suite typos --data questions.jsonl --typos 2 --model {SOLVER} -o suite",
    "harder": "study harder translated.jsonl -n 2 -o harder",
    "harder-answer": f"study answer harder --model {RATER}",
    "harder-score": "study score harder",
    "audit": "study audit narrated.jsonl -n 2 -o audit",
    "audit-answer": f"study answer audit --model {RATER} --model {JUDGE}",
    "audit-score": "study score audit",
    "warmup": "train warmup warmup.toml -o warmup",
    "abstraction": "train abstraction abstraction.toml -o abstraction",
}

_WORDINGS = "conditionals double-negation negated-definitions aliases "
_WORDINGS += "dialogue padding distractors symbols typos shuffle"
_FAMILIES = ("sat", "int", "abelian")

# Commands that need no model. `data/digests.json` has the SHA-256 of what each wrote to `-o`.
SEEDED = [
    *(
        f"generate --family {family} -n 8 {more}"
        for family in _FAMILIES
        for more in ("--seed 0", "--minimal --seed 7")
    ),
    "generate --size 3x5 -n 3",
    "generate --size 2i2b --int-min -2 --int-max 4 -n 3",
    "generate --size 2i2b2g --mod-min 3 --mod-max 4 -n 3",
    *(f"generate --size {size} --generator paper -n 1" for size in ("2x2", "2i2b", "2i1b1g")),
    *(
        f"build --family {family} -n 3 {more}"
        for family in _FAMILIES
        for more in (
            "--tellings 2",
            "--half a",
            "--half b --seed 3",
            "--wording random",
            f"--wording {','.join(_WORDINGS.split())}",
            *(f"--wording {wording} --seed {seed}" for seed, wording in enumerate(_WORDINGS.split())),
        )
    ),
]
