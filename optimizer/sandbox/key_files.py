"""Recognize the files whose purpose is to hold keys and passwords."""

import fnmatch
import re
from pathlib import Path

from optimizer.sandbox.tree import open_regular

KEY_FOLDERS = frozenset({".ssh", ".gnupg", ".aws", ".azure", ".kube", ".password-store", ".secrets"})
_BYTES_READ = 1 << 15


def _paths(*groups: str) -> re.Pattern[str]:
    """Matches a path that ends in one of these names. A `*` stays within one name."""
    globs = (fnmatch.translate(glob).replace(".*", "[^/]*") for group in groups for glob in group.split())
    return re.compile(f"(?:^|/)(?:{'|'.join(globs)})", re.IGNORECASE)


_KEYS = _paths(
    ".env .env[._~-]* *.env .envrc .flaskenv .dev.vars .secrets secrets.json secrets.toml secrets.y*ml",
    "id_rsa id_dsa id_ecdsa id_ecdsa_sk id_ed25519 id_ed25519_sk *.ppk secring.gpg",
    "*.p12 *.pfx *.jks *.jceks *.keystore *.keytab *.kdbx *.keychain *.keychain-db",
    ".netrc _netrc .pgpass .htpasswd .git-credentials .pypirc .vault-token .s3cfg .boto .dockercfg",
    ".aws/credentials .kube/config kubeconfig *.kubeconfig .docker/config.json gh/hosts.yml rclone.conf",
    "gcloud/*.db application_default_credentials.json client_secret*.json *_accessKeys.csv rootkey.csv",
    ".cargo/credentials* .gem/credentials huggingface/token .credentials.json credentials.tfrc.json",
    "*.tfstate *.tfstate.backup .*_history",
)
_TEMPLATE = re.compile(r"(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|schema)(?:[._-]|$)", re.I)

# Files of these names are as often harmless, so their content decides.
_SETTINGS = _paths(
    ".npmrc .yarnrc .yarnrc.yml pip.conf pip.ini .condarc .gitconfig .bundle/config nuget.config .my.cnf",
    ".m2/settings.xml gradle.properties auth.json auth.toml token.json *.tfvars .terraformrc",
    "credentials credentials.json credentials.toml credentials.y*ml credentials.ini",
)
_PASSWORD = re.compile(
    rb"""(?:_auth|token|password|secret|(?:api|access)_?key)["']?[ \t]*(?:[=:>]|value=)[ \t]*["']?[^\s"'$<]
    | ://[^\s/:]+:[^\s/@$]+@""",
    re.IGNORECASE | re.VERBOSE,
)
_MAYBE_KEYS = _paths("*.key *.der *.pk8 *.secret *.token .token")
_BARE_KEY = re.compile(
    rb"""\s*[\w+/=.-]{20,}\s*\Z                          # one long word
    | \x30(?:\x82..|\x81.|.)\x02\x01[\x00\x01][\x30\x02\x04]  # DER; a certificate begins otherwise""",
    re.DOTALL | re.VERBOSE,
)

_KEY_IN_ANY_FILE = re.compile(
    # A header counts only with a body, since manuals and parsers quote the header.
    rb"""-----BEGIN[ A-Z0-9]*PRIVATE\ KEY(?:\ BLOCK)?-----
      (?:\s|\\[rn]|[A-Z][\w-]+:\ [^\n]*\n)*+[A-Za-z0-9+/]{20}
    | \APuTTY-User-Key-File-
    | AGE-SECRET-KEY-1[A-Z0-9]{58}
    | \A\s*\[[^\n]+\]\s[^`]{0,500}aws_secret_access_key\ *=\ *[\w+/]{20}
    | \A[^\n]{0,100}Access\ key\ ID,Secret\ access\ key""",
    re.VERBOSE,
)


def has_key_name(path: str) -> bool:
    *folders, name = path.split("/")
    return not KEY_FOLDERS.isdisjoint(folders) or bool(_KEYS.search(path) and not _TEMPLATE.search(name))


def is_key_file(folder: Path, name: str) -> bool:
    """By its name or its content. `folder` is one that the user gave, such as `~/.aws`."""
    path = f"{folder.name}/{name}"
    # People add their keys to the scripts that activate a virtual environment.
    activates = (
        "activate" in name.rpartition("/")[2].lower()
        and ((folder / name).parent.parent / "pyvenv.cfg").exists()
    )
    if has_key_name(path) or activates:
        return True
    try:
        with open_regular(f"{folder}/{name}") as file:
            start = file.read(_BYTES_READ)
    except OSError:  # A link or a special file has no content to copy, and an unreadable file is refused.
        return False
    return bool(
        _KEY_IN_ANY_FILE.search(start)
        or (_SETTINGS.search(path) and _PASSWORD.search(start))
        or (_MAYBE_KEYS.search(path) and _BARE_KEY.match(start))
    )
