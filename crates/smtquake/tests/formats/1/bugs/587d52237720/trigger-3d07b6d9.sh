#!/bin/sh
exec z3 "$(dirname "$0")/trigger-3d07b6d9.smt2"
