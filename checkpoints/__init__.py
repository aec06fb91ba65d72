"""The shipped bots."""

# Files of format 1 hold no checksum. They keep their bytes, by which studies tell bots apart.
SHA256 = {
    "ciao_ciao_2p_best.safetensors": (
        "0e6776baa4d5b95dbb6990ee5447db8c648b7018eda20e7321807f07b001c697"
    ),
    "giro_tactics_2p_best.safetensors": (
        "b31f3332841790ca2504a264e5003ef34efb58ee26cfa34595dccfc71dbbfae6"
    ),
    "giro_tactics_2p_ppo.safetensors": (
        "3fab056b3ac8c69b9ae3485cbb4cf1f930631e22ebb8596ba46712d61eb2ebd2"
    ),
    "giro_tactics_3p_best.safetensors": (
        "7bd3a4fa7b5584cf6a6bb33178808b6a8b6033efb7a717981c344bedce3b31c2"
    ),
    "giro_tactics_4p_best.safetensors": (
        "731413f63c3206d7acf1b13369afcae78dc85eed89d9fd4c5347fea93bd35cc6"
    ),
    "giro_tactics_5p_best.safetensors": (
        "db69584fd717ebc28d0b60a019b3affd4ef1fe7efcbc6f17635509e0b83b9983"
    ),
    "giro_tactics_6p_best.safetensors": (
        "47d6cb8bf833f8964f4fc9773da66bca5278ce43d792b3ffb7db931941bed68b"
    ),
}
