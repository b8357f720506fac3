#!/bin/sh
exec z3 "$(dirname "$0")/trigger-9b96783a.smt2"
