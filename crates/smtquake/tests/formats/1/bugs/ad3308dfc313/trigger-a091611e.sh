#!/bin/sh
exec z3 "$(dirname "$0")/trigger-a091611e.smt2"
