"""On PostgreSQL, Django gives each text key a second index, for LIKE. Every mail paid for these, and nothing read them.

The migration is here because this app comes after the others whose tables it names.
"""

from django.db import migrations

TABLES = ('queues_job', 'outbox_message', 'outbox_delivery', 'webhooks_loggedevent', 'campaigns_batchmail')


def name_of(table, schema_editor):
    return schema_editor._create_index_name(table, ['id'], suffix='_like')


def drop(apps, schema_editor):
    if schema_editor.connection.vendor == 'postgresql':
        for table in TABLES:
            schema_editor.execute(f'DROP INDEX IF EXISTS {name_of(table, schema_editor)}')


class Migration(migrations.Migration):

    # Each table is locked alone, for a moment.
    atomic = False

    dependencies = [
        ('campaigns', '0001_initial'),
        ('outbox', '0008_dkim'),
        ('queues', '0007_text_index'),
        ('webhooks', '0006_reached'),
    ]

    operations = [
        migrations.RunPython(drop, migrations.RunPython.noop),
    ]
