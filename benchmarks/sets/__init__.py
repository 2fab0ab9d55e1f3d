"""Turn a public set's published files into the folders train/ and test/ of recordings.

    python -m benchmarks.sets NAME PUBLISHED SETS

PUBLISHED is any folder that holds the unpacked download. The set is written to SETS/NAME, with a
README that has its credit, terms and split. docs/figures/data.md says where each is published.
"""
