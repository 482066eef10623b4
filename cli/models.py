"""`depth-boost models`: what can be loaded, and on what terms."""

from argparse import Namespace

from ..models.catalogue import DEFAULT_MODEL, MODELS, PAPER_MERGER_FILE, PAPER_MERGER_LICENCE
from ..models.locate import find, find_file, search_folders


def main(options: Namespace) -> None:
    folders = search_folders(options.models_dir)
    rows = [("model", "size", "licence", "on disk")]
    for name, model in MODELS.items():
        absent = "no: downloads when first used" if model.repository else f"no: supply {model.files[0]}"
        label = name + " (default)" * (name == DEFAULT_MODEL)
        rows.append((label, f"{model.megabytes} MB", model.spec.licence, str(find(model, folders) or absent)))
    unet = find_file([PAPER_MERGER_FILE], folders) or f"no: supply {PAPER_MERGER_FILE}"
    rows.append(("paper-unet (merger)", "318 MB", PAPER_MERGER_LICENCE, str(unet)))
    for label, size, licence, place in rows:
        print(f"{label:34}{size:>8}  {licence:35}{place}")
    print(f"\nYour own files go in {folders[0]}")
