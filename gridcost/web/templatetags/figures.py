"""Filters that write figures: `{{ micros|money:currency }}`, `{{ kwh|number }}`, `{{ seconds|duration }}`."""

from django import template

from gridcost.web.formats import badge, change, duration, money, number, percent, plus, price, when, whole_money

register = template.Library()
for each in (badge, change, duration, money, number, percent, plus, price, when, whole_money):
    register.filter(each)
