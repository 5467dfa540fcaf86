"""What each kind of the narrator's rules says of its clauses."""

MEANINGS = {
    "fact": lambda p, q, r: p,
    "pair": lambda p, q, r: not (p and q),
    "triple": lambda p, q, r: p or q or r,
    "branch": lambda p, q, r: q if p else r,
    "same": lambda p, q, r: p == q,
}
