#!/bin/sh
exec z3 "$(dirname "$0")/trigger-e3de6cd1.smt2"
