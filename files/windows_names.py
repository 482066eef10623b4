"""What Windows does not allow in a name."""

import re

ILLEGAL = re.compile(r'[<>:"|?*\x00-\x1f]')
DEVICE = re.compile(r"^(con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[\d¹²³])(?= *(\.|$))", re.IGNORECASE)
