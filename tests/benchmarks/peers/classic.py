"""Times a peer of the classic networks on one thread: classic.py JOB FILE ROWS COLUMNS SIZE [EXTRA].

FILE holds the rows as doubles, one row after another. It prints the least seconds, then how well the peer did.
"""
import sys
import time

import numpy
from threadpoolctl import threadpool_limits

job, path = sys.argv[1:3]
rows, columns, size, extra = (int(word) for word in sys.argv[3:7])
x = numpy.fromfile(path).reshape(rows, columns)

if job == "som":
    from minisom import MiniSom

    def fit():
        model = MiniSom(size, size, columns, sigma=1.5, random_seed=1)
        model.random_weights_init(x)
        model.train(x, extra, random_order=True)
        return model

    def score(model):
        return model.quantization_error(x)

elif job in ("kmeans", "lloyd"):
    from sklearn.cluster import KMeans

    def fit():
        if job == "lloyd":
            return KMeans(size, init=x[:size], n_init=1, max_iter=extra, tol=0).fit(x)
        return KMeans(size, random_state=1).fit(x)

    def score(model):
        return model.inertia_ / rows / 2

else:
    from scipy.special import expit
    from sklearn.neural_network import BernoulliRBM

    def fit():
        return BernoulliRBM(size, learning_rate=0.05, n_iter=extra, random_state=1).fit(x)

    def score(model):
        rebuilt = expit(model.transform(x) @ model.components_ + model.intercept_visible_)
        return ((rebuilt - x) ** 2).sum() / rows / 2


seconds = []
with threadpool_limits(1):
    while len(seconds) < 2 or sum(seconds) < 0.1:
        start = time.perf_counter()
        fitted = fit()
        seconds.append(time.perf_counter() - start)
print(min(seconds), score(fitted))
