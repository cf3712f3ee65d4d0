"""Prints the least seconds that pandas takes to read the CSV file given, and the sum of its first column."""
import sys
import time

import pandas

seconds = []
for _ in range(2):
    start = time.perf_counter()
    table = pandas.read_csv(sys.argv[1])
    seconds.append(time.perf_counter() - start)
print(min(seconds), table.iloc[:, 0].sum())
