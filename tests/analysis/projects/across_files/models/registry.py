MODELS = {}


def register(function):
    MODELS[function.__name__] = function
    return function


def build(name):
    return MODELS[name]()
