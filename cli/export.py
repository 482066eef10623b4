"""`depth-boost export`: one depth file to another."""

from argparse import Namespace

from ..files.record import read_record


def main(options: Namespace) -> None:
    read_record(options.depth)  # Refuses a bad or oversized file before torch is imported.
    from ..files.depth_files import load_depth, save_depth

    depth = load_depth(options.depth, options.kind, options.polarity)
    save_depth(depth, options.output, options.format, near=options.near, far=options.far, hard_edges=options.hard_edges)
    print(options.output)
