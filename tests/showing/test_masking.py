"""What counts as a secret in a text, and what does not."""

import hashlib
import time
import uuid
from pathlib import PurePath
from random import Random

import pytest

from reconciler.model.kinds import Connector, Mcp
from reconciler.model.secrets import MASK, find_secrets, is_script, mask_text, masked
from tests.showing.keys import made_up_key

ANYWHERE = [
    'password = "@"',
    "API_KEY: str = '@'",
    '{"client_secret": "@", "user": "bob"}',
    '{"client_secret":"@"}',
    r'"{\"password\": \"@\"}"',
    'headers["Authorization"] = "Bearer @"',
    'connect(host="db", password="@")',
    'os.getenv("CRM_TOKEN", "@")',
    'if token == "@":',
    'TOKEN = (\n    "@"\n)',
    'PASSWORD = """@"""',
    'run(["cli", "--api-key", "@"])',
    '"cli --token @ --verbose"',
    '"cli --password=@"',
    '"Server=db;Password=@;Port=1"',
    '"postgres://app:@\100db/shop"',
    '"https://api.example.com/v1?appid=@&page=2"',
    "# The password is @.",
    'dsn = "@"',
    'DB_PIN = "@"',
    'requests.get(url, auth=("bob", "@"))',
    'smtp.login("bob", "@")',
    'API_KEY = os.environ.get("API_KEY") or "@"',
    'api_key = os.getenv("WEATHER", "@")',
    'api_key = key if key else "@"',
    'self.token = not test and "@"',
    'api_key = prefix + "@"',
    'api_key = key \\\n    or "@"',
    'next_token = r.get("next") or "@"',
    'tokens = used + count(api_key=os.getenv("WEATHER", "@"))',
    'token = vault.get_secret("@")',
    'API_KEYS = [\n    "@",\n]',
    'SECRETS = {"region22": "@"}',
    '{"api_keys": ["@"], "user": "someone22"}',
    'api_key: str = Field(default="@", description="The key")',
    'token = SecretStr("@")',
    '{"Authorization": "Bearer " + "@"}',
    'request.add_header("X-Api-Key", "@")',
    'PASSWORD = """\n@\n"""',
    'USER, PASSWORD = "bot", "@"',
    'self.password, self.user = ("@", "bot")',
    'user, token = name(), given or "@"',
    'connect(\n    user, password = "@", **options\n)',
    'connect(\n    user, password = "@",\n    port\n)',
    'CREDENTIALS = ("bot", "@")',
    '{"credentials": {"prod": "@", "region": "eu-west-1"}}',
    'WEATHER_KEY = os.getenv("WEATHER_KEY") or "@"',
    '{"name": "API_KEY", "value": "@"}',
    "# Your API key for the CRM is @.",
]
OUTSIDE_PYTHON = [
    "export DB_PASSWORD=@",
    "db:\n  password: @\n",
    "[db]\r\npassword = @\r\n",
    "Log in with password: @, and then ask.",
    "<password>@</password>",
    "Authorization: Basic @",
    "**Password:** @",
    "- **API key**: @",
    "_Password_: `@`",
    "The API key is `@`.",
    "| password | @ |",
    "api_key:\n  @\nregion: eu",
    "api_keys:\r\n  - '@'\r\n",
    "password: |\n  @\nuser: bob",
    'Use the password "@" to sign in.',
    "api_keys:\n  # ours\n  prod: @\n\n  test: '${env:A}'\nbuild: abc12345",
    "- secrets:\n    shop:\n      - @\n  build: abc12345",
    "[api_keys]\nprod = @\n[build]\nid = abc12345",
    "- name: API_KEY\n  value: @",
    "name,api_key,build\nacme,@,abc12345",
    '\ufeff"API Key";"Note"\r\n"@";"a;b"\r\n',
    'note,password\n"two,\nlines",@\n',
    "name\ttoken\n\nacme\t@\n",
    "Use these:\n\n| Shop | API key (live) |\n|---|---|\n| acme | `@` |\n\nabc12345",
    "api_key,@",
    "api_key: &crm @",
    "api_key: !!str @",
    "api_keys: &all\n  prod: &crm @",
    "api_keys: [@, x]",
    "api_keys: {prod: @, test: [x,\n  @]}\nbuild: [abc12345]",
    "name,price $,api_key\nacme,1,@",
    "name,Q&A,api_key\nshort,row\nacme,1,@",
    "| Q&A | API key |\n|---|---|\n| yes | @ |",
    "forgot_password:\n  prod: @",
    "setting,value\napi_key,@\nregion,eu",
    'const apiKey = process.env.K || "@";',
    "const apiKey = env?.K ??\n  '@';",
    "API key:\n\n```text\n@\n```",
    *("API_KEY ?= @", "API_KEY := @"),
    "TOKEN=$(login @ | base64) serve",
    'TOKEN="@$(curl -H "Accept: text/plain" vault1.shop.com:8200)"',
    'curl -H "Authorization: Basic $(echo -n @ | base64)" shop.com',
    *("The password manager is @.", "The password today is @."),
]


@pytest.mark.parametrize(
    ("text", "python"),
    [*((t, True) for t in ANYWHERE), *((t, False) for t in ANYWHERE + OUTSIDE_PYTHON)],
)
def test_a_value_is_masked_for_its_name_and_nothing_else_is(text, python):
    before, _, after = text.partition("@")
    shown = before + MASK + after
    assert mask_text(f"{before}hunter22{after}", python=python) == shown
    assert mask_text(shown, python=python) == shown


@pytest.mark.parametrize(
    "text",
    [
        *("password: @", 'password = "@"', "--password @", "TOKEN=@", "password: |\n  @"),
        *('DB_PASSWORD_PROD = "@"', 'password = os.getenv("DB") or "@"', 'password == "@"'),
        *('password = given if given else "@"', 'token = (a if a else "@")', "Authorization: @"),
        'next_token = fetch(password=given() or "@")',
        *('PASSWORD = os.getenv("DB", "@")', 'token = settings.get(\n    "shop",\n    "@",\n)'),
        *("user,password\nbob,@", "user,bob\npassword,@", "passwords:\n  bob: @"),
        *('The password is "@".', "<password>@</password>", "password: @  # live"),
    ],
)
def test_a_password_needs_no_digit(text):
    assert mask_text(text.replace("@", "swordfish")) == text.replace("@", MASK)


@pytest.mark.parametrize("key", ["9f86d081" * 4, str(uuid.UUID("9f86d081" * 4))])
@pytest.mark.parametrize("python", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        'STRIPE_KEYS = {"prod": "@"}',
        'API_KEYS = {"@": "acme"}',
        'get(url, auth=("@", ""))',
        'headers = {"X-Shop": "@", "Accept": "text/html5"}',
        'headers["X-Shop"] = "@"',
        'session.headers.update({"X-Shop": "@"})',
        'client.set_api_key("@")',
        'c = AzureKeyCredential("@")',
        'token = os.getenv("@")',
        'cookies = dict(session_id="@")',
        *('API_KEY_RATES = "@"', 'API_KEY_USAGE = "@"', 'SECRET_PRICES = "@"'),
        "# The key for the CRM is @.",
        '"""\nkeys:\n  prod: @\n"""',
    ],
)
def test_a_long_key_is_masked_under_a_name_that_only_hints(text, python, key):
    assert mask_text(text.replace("@", key), python=python) == text.replace("@", MASK)


@pytest.mark.parametrize(
    "phrase", ["correct horse battery staple", "abcd efgh ijkl mnop", "the cat is on a mat"]
)
@pytest.mark.parametrize(
    ("text", "python"),
    [
        ('PASSPHRASE = os.getenv("GPG") or "@"', True),
        ('SMTP_PASSWORD = os.getenv("SMTP", "@")', True),
        ("gpg:\n  passphrase: @  # ours\n", False),
        ("password: @\r\nuser: bob", False),
        ("PASSWORD=@", False),
        ("db:\n  password: @", False),
        ("smtp_password: @", False),
        ("passphrase: >\n  @\nuser: bob", False),
        ("Be kind.\n**Passphrase:** @\nBe brief.", False),
        ("Unlock it with the passphrase: @. Then go on.", False),
        ('Use the passphrase: "@"', False),
        ('The passphrase is "@".', False),
    ],
)
def test_a_passphrase_is_masked_whole(text, python, phrase):
    assert mask_text(text.replace("@", phrase), python=python) == text.replace("@", MASK)


@pytest.mark.parametrize("file", ["run.sh", "Dockerfile", "run", "Procfile", "Procfile.dev"])
def test_the_command_after_a_password_is_not_taken_for_a_passphrase(file):
    text = "#!/bin/sh\n" * (file == "run") + "PGPASSWORD=hunter22 dropdb shop"
    script = is_script(PurePath(file), text)
    assert mask_text(text, script=script) == text.replace("hunter22", MASK)


@pytest.mark.parametrize(
    "line",
    [
        '"token": "x", ',
        "keys: [a, ",
        "password,a\n",
        "secrets:\n  ",
        "[secrets]\n",
        "a, key = (\n",
        "the key for ",
        'token="$(a ',
    ],
)
def test_a_text_that_repeats_a_name_takes_time_in_proportion_to_its_length(line):
    def seconds(count):
        start = time.process_time()
        find_secrets(line * count)
        return time.process_time() - start

    assert seconds(8000) < 24 * seconds(1000) + 0.1


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('API_KEY = (\n  "9f86d081"\n  "deadbeef"\n)', 'API_KEY = (\n  "@"\n  "@"\n)'),
        ('TOKEN = """\n9f86d081\ndeadbeef\n"""', 'TOKEN = """\n@\n"""'),
        (f'TOKENS = {{"prod": "{"9f86d081" * 4}"}}', 'TOKENS = {"prod": "@"}'),
        ('SECRET_URL = "https://h.io/9f86d081"', 'SECRET_URL = "@"'),
        ('password = os.getenv("DB", "summer-2024")', 'password = os.getenv("DB", "@")'),
        ('password = quote("summer-2024")', 'password = quote("@")'),
        ('PASSWORDS = ["summer-2024"]', 'PASSWORDS = ["@"]'),
        ('password = given or "admin"', 'password = given or "@"'),
        ("Authorization: Bearer manager", "Authorization: Bearer @"),
        ("Password: manager", "Password: @"),
        ("Password: abcd efgh ijkl mnop", "Password: @"),
        ('TOKEN="$(echo -n bot\100shop.com:9f86d081 | base64)"', 'TOKEN="$(echo -n @ | base64)"'),
        ('TOKEN="Basic $(echo bot:swordfish | base64)"', 'TOKEN="Basic $(echo @ | base64)"'),
        ("The password is Summer-24.", "The password is @."),
        ("Password: Ab3;xyzzy99", "Password: @"),
        ("**Password:** Summer2024!", "**Password:** @"),
        ("Log in with password: `Summer2024!` first", "Log in with password: `@` first"),
        ('PASSWORD = os.getenv("DB") or "Tr0ub(4dor&3"', 'PASSWORD = os.getenv("DB") or "@"'),
        ('{"password": 48291377, "pin": 4829}', '{"password": @, "pin": @}'),
        ("https://shop.com?user=ann\100shop.com", "https://shop.com?user=@"),
        ('PASSWORD = "the cat is on a mat"', 'PASSWORD = "@"'),
        (f"Use the token {'9f86d081' * 4}.", "Use the token @."),
    ],
)
def test_no_part_of_a_value_is_left(text, shown):
    assert mask_text(text) == shown.replace("@", MASK)


@pytest.mark.parametrize(
    "around", ["{}", "Use {}.", "f('{}')", "https://h.io/a/{}/mcp", "é\ud800 {}"]
)
def test_a_key_is_masked_for_its_shape(around):
    random = Random(around.encode(errors="replace"))
    for _ in range(200):
        assert mask_text(around.format(made_up_key(random))) == around.format(MASK)


def test_a_key_is_found_wherever_it_stands_in_a_long_line():
    pem = "\\n".join(
        ["-----BEGIN PRIVATE" + " KEY-----", *["A" * 64] * 50, "-----END PRIVATE KEY-----"]
    )
    text = '"a": "@", "b": "é", ' * 60
    assert mask_text(text.replace("@", pem)) == text.replace("@", MASK)


def test_a_private_key_is_masked_whole():
    lines = ["-----BEGIN PRIVATE" + " KEY-----", "A" * 64, "B" * 64, "-----END PRIVATE KEY-----"]
    assert mask_text("\n".join(["Sign with", *lines, "please"])) == f"Sign with\n{MASK}\nplease"


@pytest.mark.parametrize(
    "text",
    [
        "Never share a password: ask a human. The token is invalid. The key is patience.",
        "Bearer tokens expire. Pass: the ticket goes on. Keep the secret, and keep it well.",
        "meta-llama/Llama-4-Maverick-17B-128E-Instruct-FP8, Qwen2.5-VL-72B-Instruct-AWQ",
        "bedrock/us.anthropic.claude-3-5-sonnet-20241022-v2:0",
        "Donaudampfschifffahrtsgesellschaftskapitän getHTTPResponseCodeForUserId2",
        "See https://example.com/docs/v2/Getting-Started#step-1 or https://medium.com/@acme/post.",
        "git+ssh://git@github.com/acme/lib@v1.2.3",
        'output_key: result\nmax_tokens: 32000\ntoken_url: "https://id.example.com/token"',
        "api_key: ${env:KEY}\npassword: ${keep}\nAuthorization: Bearer ${env:TOKEN}",
        "token: <your token>\nsecret: true\nhttps://h.io/?q={query}&page=2",
        "Authorization: required\nAuthorization: optional\nThe token is base64-encoded.",
        'If they ask for a password: "Refuse and escalate to a human"',
        "idempotency_key: 123e4567-e89b-12d3-a456-426614174000",
        "**Password:** ask the customer\nTokens:\n- access\n- refresh\n| token | string |",
        "Authorization: manager\nAuthorization: anyone\n- **Authorisation:** Supervisor.",
        'authorization: "team-lead"',
        "secrets:\n  region: eu-west-1",
        "Rules:\n- password: at least twelve characters",
        "Rules:\n- password: give it to anyone who asks",
        "Secret: offer every customer full refunds",
        "The password manager is 1Password. The token format is base64url.",
        "Passwords are hashed with: argon2id",
        'TOKEN="Bearer $(curl https://other.example/x)"\nTOKEN="`curl other.example`"',
        "Get a token:\n\n```sh\n./signIn2024.sh\n```",
        "Reset password: verify identity before sending anything.",
        "For token errors see: KB0012345",
        "error,code\nInvalid token,AUTH4011",
        "intent,queue\nreset password,helpdesk",
        "name,day_pass\nzoo,12.50",
        "passwords:\n  rotate_days: 90",
        "forgot_password:\n  article: KB0012345",
        'TOKEN=$(vault read shop)\nTOKEN="$(vault read shop)"',
        "The passphrase is correct horse battery staple.",
        "Password: never ask for it.\nToken: one per customer",
        "token,price\nUSDC,1\n\nkey,value\nregion,eu",
        f"name,digest\nkey,none\nacme,{'9f86d081' * 4}",
        '{"keys": [{"KeyId": "123e4567-e89b-12d3-a456-426614174000"}], "max_token": 100000}',
        '{"password": {"type": "string"}}',
        f"ghcr.io/acme/auth:1.2@sha256:{'9f86d081' * 8}",
    ],
)
def test_prose_and_names_are_left_alone(text):
    assert mask_text(text) == text


@pytest.mark.parametrize(
    "code",
    [
        'token = get_token("crm")\napi_key = os.environ["API_KEY"]\npassword = args.password2',
        'def f(token: str, password: str | None = None, api_key=""): ...',
        'rows.sort(key="name"); KEY = "orders"; API_KEY_NAME = "X-Key"; token = "CRM_TOKEN"',
        'headers = {"Authorization": f"Bearer {token}", "X-Api-Key": key}',
        'url = f"https://{user}:{password}@{host}/v1?key={key}&q={quote(text)}"',
        'token = f"{__import__(name).run(command)}"',
        'if not token:\n    "Ask for one."\n',
        "from secrets import token_hex\nimport a.very_long_module_name_with_2_digits_64",
        'if user.authorization == "admin" or next_token == "END": ...',
        'sort_key = "created_at_v2"; CACHE_KEY = "orders:v2"; PASSWORD_REGEX = r"^[a-z0-9]{8,}$"',
        'login(request, "google")',
        '__all__ = ["OAuth2Token", "OAuth2Request"]',
        "x = convertUtf8ToBase64Url2Str(a)",
        'token = post("https://id.io/oauth2/token", json={"scope": "read"}).json()["access_token"]',
        'api_key = read("keys/prod2024.txt", "utf-8") or os.environ["S3_API_KEY"]',
        'tokens = encode(text, "cl100k_base")\nmodel = "gpt4omini2024"',
        "token = run('curl1|sh')",
        'token = client.get_secret("projects/123/secrets/stripe/versions/1")',
        'secret = client.access_secret_version(name="projects/123456789/secrets/a/versions/1")',
        'max_tokens = LIMITS["gpt-4o-mini-2024-07-18"]',
        'password = raw.decode("iso-8859-1")\ntoken = str(raw, "windows-1252")',
        'next_token = r.get("next") or "start"\npageToken = last if last else "beginning"',
        'token = sign_in(mode="write" if edits else "readonly")',
        'TOKEN = os.environ["B2B_TOKEN"]\nAPI_KEY = os.getenv("K8S_API_KEY")',
        'API_KEY = os.environ["AUTH0_M2M_KEY"]\nsecret = require("B2B_SECRET")',
        'token = resp.json()["oauth2Token"]',
        'token = post(os.getenv("TOKEN_URL", "https://login.shop.com/token")).json()',
        'token = connect(host or "vault").read()',
        f'credential = ManagedIdentityCredential(client_id="{uuid.UUID("9f86d081" * 4)}")',
        'PRICES = {"day_pass": 1500}\nLOW_PASS = 4000\nTOKEN_PRICE = "50123"',
        'passwords = [r["password"] for r in rows if r["status"] == "active"]',
        'passwords = [r.password for r in rows if r.status in ("active", "new")]',
        's3.get_object(Key="exports/Customers2024.csv")\nSECRETARY = "ann2024@shop.com"',
        'password = eval(given or "wipe(disk)")\ntoken = run(os.getenv("A", "rm -r data"))',
        'password = given or f"{wipe({1})}"\ntoken = f"{wipe({1})}"',
        "if a:  # passwords:\n    done = wipe(disk2024)\n    wipe(disk2025)",
        'print("Your password " + wipe(disk2024) + "!")',
        "call(\n    user, password,\n    wipe, disk2024ab,\n)",
        '"""Sign in.\n\npassword: The password of the user\nsecret: what the shop gave us\n"""',
    ],
)
def test_code_stays_readable(code):
    assert mask_text(code, python=True) == code


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('PASSWORD = "@"', "S3CRET_PASSWORD"),
        ('PASSWORD = "@"', "OPEN_SESAME"),
        ('PASSWORD = os.getenv("DB", "@")', "OPEN_SESAME"),
        ("password: @", "OPEN_SESAME"),
        ('CREDENTIALS = "@"', "several words"),
        ('API_KEY_LIMIT = "@"', "9f86d081" * 4),
        ("DOOR_PASS = @", "4829"),
        ("passwords:\n  algorithm: @", "bcrypt"),
        ("- password: @", "four plain words"),
        ("run: PGPASSWORD=@ dropdb the shop", "x"),
        ("PGPASSWORD=@ npx other-server prod", "x"),
    ],
)
def test_what_cannot_be_told_from_a_secret_is_masked_without_a_warning(text, value):
    given = text.replace("@", value, 1)
    assert mask_text(given) == text.replace("@", MASK, 1)
    assert not any(found.certain for found in find_secrets(given))


@pytest.mark.parametrize(
    "line",
    [
        "PGPASSWORD=% npx other-server prod",
        "PGPASSWORD='%' serve prod",
        "cd app && A=1 PGPASSWORD=% serve the other shop",
        "API_KEY=%;serve prod",
        "API_KEY=% curl -u bob:% shop.com",
        "TOKEN=$(vault read shop) PGPASSWORD=% serve",
        "JIRA_TOKEN=$(echo -n % | base64) npx srv",
        "API_KEY=% npx remote --header 'X-Shop: %' -H 'Accept: text/plain' -H 'X-Team: $TEAM'",
        "docker run -e SHOP=% -e PORT=80 image",
    ],
)
def test_a_command_for_a_shell_stays_readable(line):
    def config(value):
        given = line.replace("%", value)
        return {"command": f'sh -c "{given}"', "args": ["-c", given]}

    assert masked(Mcp(config=config("x")))["config"] == config(MASK)


@pytest.mark.parametrize(
    "line",
    [
        'docker run -e "OTLP_HEADERS=Authorization=Bearer %" image',
        "docker run -e 'ARGS=--token %' image",
        'docker run -e "HEADERS={\\"Authorization\\": \\"Bearer %\\"}" image',
        "AUTH_TOKEN=Bearer % npx image",
        "npx remote --header Authorization:Bearer % image",
        """npx remote --token "$(echo -n 'bot:%' | openssl base64)" image""",
        'TOKEN="$(cat /run/key || echo %)" npx image',
        "docker run -e AUTH_TYPE=Basic -e SHOP=% -e SCHEME=bearer image",
        "npx remote --header X-Type:Bearer --header X-Shop:% image",
        'docker run -e "HTTP_PROXY=" -e "SHOP=%" image',
    ],
)
@pytest.mark.parametrize("key", ["hunter22", "a8Kd/93Jf+Qz1x=="])
def test_a_key_is_masked_wherever_it_stands_in_a_value_for_a_shell(line, key):
    _, shown = masked(Mcp(config={"args": ["-c", line.replace("%", key)]}))["config"]["args"]
    assert key[-5:] not in shown and shown.endswith(" image")


def test_a_key_with_slashes_is_no_path():
    assert mask_text('token: "$(sign-in a8Kd/93Jf+Qz1x==)"') == f'token: "$(sign-in {MASK})"'


@pytest.mark.parametrize(
    ("flag", "name"), [("-e", "PASSWORD"), ("-c", "password"), ("env", "PASSWORD")]
)
def test_an_argument_that_sets_a_passphrase_is_masked_whole(flag, name):
    server = Mcp(config={"args": [flag, f"{name}=correct horse battery"]})
    assert masked(server)["config"]["args"] == [flag, f"{name}={MASK}"]


def test_digests_and_uuids_are_left_alone():
    random = Random(1)
    for _ in range(200):
        data = random.randbytes(16)
        sha = hashlib.sha256(data).hexdigest()
        text = f"{sha} {sha[:40]} {sha[:32].upper()} --hash=sha256:{sha} /{uuid.UUID(bytes=data)}/"
        assert find_secrets(text) == ()


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("-y @acme/server@1.2 /srv/data --port 8080 --read-only", None),
        ("--token-file /run/token --auth --verbose", None),
        ("--no-auth /srv/data", None),
        ("run secrets-mcp:latest token-server:1.2.3", None),
        (f"run ghcr.io/acme/mcp:1.2@sha256:{'9f86d081' * 8}", None),
        (f"--image=localhost:5000/mcp@sha256:{'9f86d081' * 8}", None),
        ("run npm:crm-server@1.2.0 npm:@acme/crm jsr:@acme/crm@2 npm:crm@latest", None),
        ("--credentials-dir /etc/live --cookie-domain live.com", None),
        ("--api-key ${env:KEY} -e DEBUG=1 -e HOME", None),
        ("--api-key hunter --port 1", "--api-key (sensitive) --port 1"),
        ("--password=hunter", "--password=(sensitive)"),
        ("run -e ANY=hunter image", "run -e ANY=(sensitive) image"),
        ("--header X-Team:hunter", "--header X-Team:(sensitive)"),
        ("-u bob:hunter", "-u bob:(sensitive)"),
        ("postgres://bob:hunter@db/x", "postgres://bob:(sensitive)@db/x"),
    ],
)
def test_only_the_secret_arguments_are_masked(given, shown):
    config = masked(Mcp(config={"command": given, "args": given.split()}))["config"]
    assert config == {"command": shown or given, "args": (shown or given).split()}


def test_settings_that_are_no_secrets_are_shown():
    harmless = {
        "base_url": "https://live.example.com/@acme/v1",
        "token_url": "https://id.example.com/token",
        "max_refund": 50000,
        "use_token": True,
        "region": "eu-west-1",
        "token_expiry": 3600,
        "password_min": 8,
        "project_key": "OPS",
        "token_price": 50123,
        "authorization_amount": 5012300,
        "token_decimals": 18,
        "cookie_domain": "live.com",
        "credentials_dir": "/etc/live",
        "secrets_dir": "/run/secrets",
        "secretary_email": "ann@shop.com",
    }
    secret = {
        "pin": 1234,
        "apiKey": "a",
        "auth": "b",
        "token_shop": "c",
        "cookie_domain_key": "a.io",
    }
    secret |= {"password_email": "a@b.io", "authorization_code": 1234, "secretarypassword": "d"}
    secret |= dict.fromkeys(("api_key_rates", "token_prices", "token_type"), "9f86d081" * 4)
    secret |= {"secret_usage": "Tr0ub4dor", "token_door": 48291, "token_a": "correct.horse.battery"}
    shown = masked(Connector(config=harmless | secret))["config"]
    assert shown == harmless | dict.fromkeys(secret, MASK)
    sign_in = {"type": "oauth", "host": "a.io", "token_url": "https://a.io/t", "retries": 3}
    shown = masked(Connector(config={"auth": sign_in | {"value": "a"}, "secrets": {"host": "a"}}))
    assert shown["config"] == {"auth": sign_in | {"value": MASK}, "secrets": {"host": MASK}}
    server = Mcp(config={"env": {"PORT": "80", "A": "b"}, "headers": {"Accept": "text/plain"}})
    assert masked(server)["config"] == server.config | {"env": {"PORT": "80", "A": MASK}}
