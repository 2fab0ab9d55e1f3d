"""The tables of accuracy and cost, for Motionwire and its peers, as means over seeds.

    python -m benchmarks.tables SETS [--tables live] [--sets hapt] [--methods Motionwire] [--again]

SETS holds a folder for each set, as `benchmarks.sets` writes them. Each result is kept in a file as
soon as it is measured, and is not measured twice. The tables show all that the file holds.
"""
