def pool(x):
    return x.mean(0)
