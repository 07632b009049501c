"""The one depth-first search over projected databases, and what collects the itemsets it finds.

The modules of this package share this notation:

    T         a row: one transaction, or several that were merged
    P         a prefix: the itemset that a node of the search tree stands for
    Pz        P with the item z added, which is a child of P
    u(i, T)   the value of item i in T. It may be negative
    u(P, T)   the sum of u(i, T) over the items of P, plus the row's base value if it has one
    u(P)      the sum of u(P, T) over the rows that hold P: its utility
    x⁺        max(x, 0)

| Idea                                        | From | Module                         |
|---------------------------------------------|------|--------------------------------|
| Database projection                         | EFIM | `projection`                   |
| Transaction merging                         | EFIM | `merging`                      |
| Local utility and TWU, in utility bins      | EFIM | `local_utility`                |
| Subtree utility                             | EFIM | `subtree_utility`              |
| Occurrence delivery                         | LCM  | `occurrences`                  |
| Perfect extensions, never branched on       | LCM  | `perfect_extensions`           |
| Prefix-preserving closure extension         | LCM  | `closure`                      |
| A target that every itemset holds           | TMKU | `root`                         |
| A threshold that rises to the k-th utility  | TMKU | `collectors`, `seeds`          |
| A new order of the items in every node      | ours | `projection`                   |
| Merging anew for each branch, by suffix     | ours | `suffix_merging`               |
| A threshold that settles ties               | ours | `threshold`                    |
| A search that can pause and be split        | ours | `walk`, `tree`                 |
| A root that threads build together          | ours | `root_slices`                  |

Each module says where it departs from its source. Start with `structures`, and then `walk`.
"""
