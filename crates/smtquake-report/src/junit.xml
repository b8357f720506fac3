<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
<testsuite name="smtquake" tests="{{ bugs|length + 1 }}" failures="{{ bugs|length - skipped }}" errors="{{ 1 if error else 0 }}" skipped="{{ skipped }}" time="{{ seconds }}">
<testcase classname="smtquake" name="campaign" time="{{ seconds }}">{% if error %}<error message="{{ error }}"/>{% endif %}<system-out>{{ tests }} tests{% for note in notes %}; {{ note }}{% endfor %}</system-out></testcase>
{% for bug in bugs %}
<testcase classname="{{ bug.solver }}" name="{{ bug.id }} {{ bug.title }}">
<properties><property name="tier" value="{{ bug.tier }}"/></properties>
{% if bug.excuse %}
<skipped message="{{ bug.excuse }}"/>
{% else %}
<failure type="{{ bug.kind }}" message="{{ bug.evidence }}">{{ bug.report }}</failure>
{% endif %}
</testcase>
{% endfor %}
</testsuite>
</testsuites>
