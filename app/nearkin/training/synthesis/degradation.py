"""Simulation of paper and camera: ink density to a gray image."""

import cv2
import numpy as np
from numpy.random import Generator

from nearkin.core.arrays import Floats, Pixels, as_pixels
from nearkin.training.synthesis.random_choice import choose_item, sample_log_uniform

SUPERSAMPLING = 2  # ink density has this many times the output resolution
CLEAN_PROBABILITY = 0.2  # screenshots, drawings and rendered PDFs


def simulate_capture(density: Floats, digit_height: float, max_blur: float, rng: Generator) -> Pixels:
    """Return the dark-on-light image, reduced by SUPERSAMPLING.

    `digit_height` is in output pixels. `max_blur` bounds the defocus sigma, in digit heights.
    """
    uniform, is_clean = rng.uniform, rng.random() < CLEAN_PROBABILITY
    height, width = density.shape[0] // SUPERSAMPLING, density.shape[1] // SUPERSAMPLING
    if not is_clean and rng.random() < 0.24:
        amplitude = uniform(0.05, 0.4) * min(float(density.mean()) * 12 + 0.3, 1)
        density = density + _generate_security_pattern(density.shape, rng) * amplitude
    if not is_clean and rng.random() < 0.3 + 4 * max_blur:
        sigma = SUPERSAMPLING * digit_height * (0.012 + (max_blur - 0.012) * uniform() ** (0.12 / max_blur))
        sigma_x, sigma_y = sigma * np.exp(rng.normal(0, 0.15, 2))
        peak, density = (
            float(density.max()),
            np.asarray(cv2.GaussianBlur(density, (0, 0), sigma_x, sigmaY=sigma_y)),
        )
        if peak > 0.5:  # restore part of the contrast
            density *= (peak / max(float(density.max()), 0.1)) ** uniform(0, 0.7)
    # The sensor may have fewer pixels than the output.
    scale = min(uniform(8 if is_clean else 9, 34) / digit_height, 1) if rng.random() < 0.55 else 1
    sensor_size = max(round(width * scale), 4), max(round(height * scale), 4)
    density = np.asarray(cv2.resize(density, sensor_size, interpolation=cv2.INTER_AREA))
    peak = float(density.max())
    contrast = max(uniform(0.6, 1) if is_clean else sample_log_uniform(0.13, 1, rng), 0.085 / max(peak, 0.3))
    background = (
        255 if is_clean and rng.random() < 0.7 else uniform(*choose_item(((70, 270), (150, 240)), rng))
    )
    image = np.maximum(1 - contrast * density, 0.03) * background
    if not is_clean:
        image *= _generate_illumination(image.shape, contrast, rng)
        noise_std = background * contrast * min(max(peak, 0.5), 1) * uniform(0, 0.075)
        image += noise_std * generate_smooth_noise(
            image.shape, 1 if rng.random() < 0.6 else uniform(1.5, 3), rng
        )
        if rng.random() < 0.2:  # a phone's unsharp mask
            image += uniform(0.3, 1.2) * (image - cv2.GaussianBlur(image, (0, 0), 1.5))
    if rng.random() < 0.1 and peak > 0.7 and contrast > 0.55:  # a scanner's contrast stretch, nearly bilevel
        threshold = background * (1 - contrast * uniform(0.25, 0.4))
        image = (image - threshold) * (uniform(450, 1000) / background / contrast) + 128
    gray = image.clip(0, 255).astype(np.uint8)
    if not is_clean and rng.random() < 0.25:
        encoded = cv2.imencode(".jpg", gray, [cv2.IMWRITE_JPEG_QUALITY, int(uniform(45, 95))])[1]
        gray = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE))
    return as_pixels(cv2.resize(gray, (width, height), interpolation=cv2.INTER_CUBIC))


def generate_smooth_noise(shape: tuple[int, ...], wavelength: float, rng: Generator) -> Floats:
    """Return noise of about unit variance that varies over `wavelength` pixels."""
    noise = rng.standard_normal((int(shape[0] / wavelength) + 2, int(shape[1] / wavelength) + 2), np.float32)
    return np.asarray(cv2.resize(noise, shape[::-1]) if wavelength > 1 else noise[2:, 2:], np.float32)


def _generate_illumination(shape: tuple[int, ...], contrast: float, rng: Generator) -> Floats:
    uniform = rng.uniform
    gain = 1 + uniform(0, 0.07) * generate_smooth_noise(shape, uniform(12, 60), rng)
    if rng.random() < 0.08:  # the edge of a shadow or a watermark
        shadow = (0.5 + uniform(1, 4) * generate_smooth_noise(shape, uniform(20, 60), rng)).clip(0, 1)
        gain *= 1 - uniform(0.1, 0.45) * contrast * shadow
    if rng.random() < 0.08:  # the edge of a tinted field
        ys, xs = np.indices(shape, np.float32)
        distance = ys + rng.normal(0, 0.03) * xs - uniform(0, shape[0])
        gain *= 1 - uniform(0.1, 0.5) * (distance * uniform(0.3, 1) * choose_item((-1, 1), rng)).clip(0, 1)
    return gain


def _generate_security_pattern(shape: tuple[int, ...], rng: Generator) -> Floats:
    """Return guilloche hatching, from 0 to 1."""
    ys, xs = np.arange(shape[0], dtype=np.float32)[:, None], np.arange(shape[1], dtype=np.float32)
    pattern = np.zeros(shape, np.float32)
    for _ in range(rng.integers(1, 3)):
        angle, period = (
            rng.normal(0, 0.15) if rng.random() < 0.4 else rng.uniform(0, np.pi),
            rng.uniform(5, 16),
        )
        phase = (xs * float(np.sin(angle)) + ys * float(np.cos(angle))) * (2 * np.pi / period)
        waves = (
            0.5
            + 0.5 * np.sin(phase + rng.uniform(0, 5) * generate_smooth_noise(shape, rng.uniform(25, 70), rng))
        ) ** 2
        pattern = np.maximum(pattern, waves if period < 9 else waves * waves)
    return pattern
