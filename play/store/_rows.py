from ._hashes import sha256 as sha256
