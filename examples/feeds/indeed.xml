<?xml version="1.0" encoding="utf-8"?>
<source>
  <publisher>Example board</publisher>
  <job>
    <title><![CDATA[Site Engineer]]></title>
    <date><![CDATA[Mon, 16 Mar 2026 09:00:00 GMT]]></date>
    <referencenumber><![CDATA[ 0201 ]]></referencenumber>
    <url><![CDATA[https://jobs.example.com/0201?from=feed&lang=en]]></url>
    <company><![CDATA[Riverside Works]]></company>
    <city><![CDATA[Leeds]]></city>
    <country><![CDATA[GB]]></country>
    <email><![CDATA[hiring@example.com]]></email>
    <description><![CDATA[<p>Set out roads &amp; drains.</p><ul><li>Surveys</li><li>Café on site</li></ul>]]></description>
    <jobtype><![CDATA[fulltime]]></jobtype>
    <category><![CDATA[Engineering]]></category>
    <expirationdate><![CDATA[2099-06-30]]></expirationdate>
  </job>
  <job>
    <title><![CDATA[Support Analyst]]></title>
    <date><![CDATA[2026-03-18T08:30:00Z]]></date>
    <referencenumber><![CDATA[0202]]></referencenumber>
    <company><![CDATA[Quill & Abacus]]></company>
    <remotetype><![CDATA[Fully remote]]></remotetype>
    <salary><![CDATA[£32,000 per year]]></salary>
  </job>
</source>
