"""Where the home is. Apart from the settings, which take a tenth of a second to import."""

import os

APP = "second-brain"


def default_home() -> str:
    if chosen := os.environ.get("SECOND_BRAIN_HOME"):
        return chosen
    import platformdirs

    return platformdirs.user_data_dir(APP, False)
