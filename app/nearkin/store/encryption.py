"""AES-GCM encryption of one person's values under that person's key.

Databases keep copies of deleted rows in free pages, logs and statistics. Destroying the key makes those copies
unreadable (crypto-shredding).
"""

import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from nearkin.store.database_errors import build_corruption_error

NONCE_BYTES = 12


def generate_key() -> bytes:
    return AESGCM.generate_key(256)


def encrypt_value(key: bytes, plaintext: bytes) -> bytes:
    """Return a random nonce followed by the ciphertext."""
    return (nonce := os.urandom(NONCE_BYTES)) + AESGCM(key).encrypt(nonce, plaintext, None)


def decrypt_value(key: bytes, ciphertext: bytes) -> bytes:
    """Invert `encrypt_value`. Raises Damaged if the stored bytes fail authentication."""
    try:
        return AESGCM(key).decrypt(ciphertext[:NONCE_BYTES], ciphertext[NONCE_BYTES:], None)
    except InvalidTag, ValueError, TypeError:
        raise build_corruption_error() from None
