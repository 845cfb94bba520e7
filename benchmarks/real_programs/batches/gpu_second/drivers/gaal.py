import numpy as np
from pyod.models.mo_gaal import MO_GAAL

rows = np.random.randn(40, 6)
detector = MO_GAAL(k=2, stop_epochs=1)
detector.fit(rows)
print(detector.decision_function(rows[:5]))
