from config.settings._base import INSTALLED_APPS

INSTALLED_APPS += ["oauth2_provider"]
