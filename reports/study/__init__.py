"""The rating study: a blind page for raters, the files they send back, and the opinion scores."""

STYLES = 5  # a sheet, one question of the study, is a source image above this many translations
