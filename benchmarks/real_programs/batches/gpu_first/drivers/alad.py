import numpy as np
from pyod.models.alad import ALAD

rows = np.random.randn(40, 6)
detector = ALAD(epochs=2, batch_size=8)
detector.fit(rows)
print(detector.decision_function(rows[:5]))
