"""Deciding, at the size of a view, which pixels are foreground."""

import cv2
import numba
import numpy as np

from cleanplate.separation.smoothing import smoothed

P = dict(fy=3.0, fc=1.5, z0=3.0, cap=3.0, neg=1.0, lam=4.0, lam0=0.5, beta=8.0, rmin=0.35, sc=2.0, st=0.05, su=-0.5, rounds=2, rel=0.02, shs=0.1)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _evidence(view, background, noise, fy, fc, z0, cap, neg, rmin, sc, rel, shs):
    _, height, width = view.shape
    evidence = np.empty((height, width), np.float32)
    shade = np.empty((height, width), np.float32)
    ratio = np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            by, bu, bv = background[0, y, x], background[1, y, x], background[2, y, x]
            dy, du, dv = view[0, y, x] - by, view[1, y, x] - bu, view[2, y, x] - bv
            vy = noise[0, y, x] ** 2 + fy * fy + (rel * by) ** 2
            vc = noise[1, y, x] ** 2 + fc * fc
            z = np.sqrt(dy * dy / vy + (du * du + dv * dv) / vc)
            evidence[y, x] = min(max(z - z0, -neg * z0), cap)
            r = (view[0, y, x] + 8) / (max(by, 0) + 8)
            su, sv = du + (1 - r) * bu, dv + (1 - r) * bv
            off = np.sqrt((su * su + sv * sv) / (vc + (shs * dy) ** 2))
            ratio[y, x] = r
            shade[y, x] = min(max(sc + 0.5 - off, 0), 1) * min(max((r - rmin) * 10, 0), 1) * (r < 1)
    return evidence, shade, ratio


def segment(view, background, noise, keep_shadows=False):
    p = {k: np.float32(v) for k, v in P.items()}
    evidence, shade, ratio = _evidence(view, background, noise, *(p[k] for k in "fy fc z0 cap neg rmin sc rel shs".split()))
    if not keep_shadows:
        rough = cv2.morphologyEx(ratio, cv2.MORPH_GRADIENT, None)
        shade *= np.clip(2 - rough / (p["st"] * 4), 0, 1)
        evidence -= shade * np.maximum(evidence - p["su"], 0)
    def cost(axis):
        a = np.abs(np.diff(view, axis=axis, append=np.float32(0))).sum(0)
        b = np.abs(np.diff(view - background, axis=axis, append=np.float32(0))).sum(0)
        return p["lam0"] + p["lam"] / (1 + np.square(np.minimum(a, b) / p["beta"]))
    return smoothed(evidence, cost(1), cost(2), int(P["rounds"]))


def foreground_of(view, background, noise, settings):
    return (segment(view, background, noise * 2 ** ((50 - settings.sensitivity) / 33), settings.keep_shadows) > 0).view(np.uint8)
