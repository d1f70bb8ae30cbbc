"""Names that give a file away as a secret, in a folder or attached to a message."""

import re

SECRET_NAME = (
    r"^\.env(\.|$)|\.(env|pem|key|p12|pfx|kdbx|ppk|jks)$|^id_(rsa|dsa|ecdsa|ed25519)"
    r"|^(\.netrc|\.npmrc|\.pypirc|credentials(\.\w+)?|secrets?\.(txt|json|ya?ml|toml|py|[jt]s|sh)|passwords?\.(txt|csv|rtf|od[ts]|xls))$"
    r"|(recovery|backup)[-_ ]codes\.(txt|rtf|png|jpe?g)$"
)


def is_secret_name(name: str) -> bool:
    return bool(re.search(SECRET_NAME, name, re.IGNORECASE))
