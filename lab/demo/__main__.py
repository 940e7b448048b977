import argparse

from lab.demo import admission, gc, limits, rollout
from lab.demo.stage import tell
from lab.workspace import run_to_the_end


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run demo", description="Shows each incident on a throwaway cluster.")
    parser.add_argument("--full", action="store_true", help="the limits incident live, on a real node")
    (limits.live if parser.parse_args().full else limits.replayed)()
    rollout.show()
    gc.show()
    admission.show()
    tell("To check your own cluster: ./run check")


run_to_the_end(main)
