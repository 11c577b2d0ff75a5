from config.settings._base import env

ESA_API_TOKEN = env.str("ESA_API_TOKEN", "")
ESA_API_URL = env.str("ESA_API_URL", "https://api.esa.io")
ESA_TEAMS = env.list("ESA_TEAMS", default=[])
ESA_WEBHOOK_SECRET = env.str("ESA_WEBHOOK_SECRET", "")
