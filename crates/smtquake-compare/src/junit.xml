<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
<testsuite name="smtquake compare" tests="{{ cases|length + (1 if untested else 0) }}" failures="{{ failures }}" errors="{{ errors }}" skipped="{{ skipped }}">
{% if untested %}
<testcase classname="compare" name="comparison"><error message="not tested: {{ untested }}"/></testcase>
{% endif %}
{% for case in cases %}
<testcase classname="compare" name="{{ case.name }}" time="{{ case.seconds }}">
{% if case.error %}
<error message="{{ case.error }}"/>
{% elif case.is_worse %}
<failure type="{{ case.class }}" message="{{ case.class }}: {{ case.outcome }}">{{ case.details }}</failure>
{% elif case.class == "unstable" %}
<skipped message="unstable: {{ case.details }}"/>
{% endif %}
</testcase>
{% endfor %}
</testsuite>
</testsuites>
