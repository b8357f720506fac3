#!/bin/sh
exec z3 "$(dirname "$0")/trigger-13afb0b4.smt2"
