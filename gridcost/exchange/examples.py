"""A row of each table, for the Import page to show. Templates have none, so no made-up price can be left in one."""

import csv

# Together, and in this order, they describe one small grid.
_TABLES = {
    "sites": """site,timezone,pue,electricity_per_kwh,facility_per_kw_month,carbon_g_per_kwh
        berlin,Europe/Berlin,1.3,0.18,120,350""",
    "tariffs": """site,start,price_per_kwh,days,from_time,to_time
        berlin,2026-01-01,0.24,mon-fri,08:00,20:00""",
    "pools": """pool,backend
        training,observe""",
    "hosts": """host,site,pool,model,chips,purchase_price,in_service,life_months,rack
        gpu-01,berlin,training,h100,8,250000,2026-01-15,48,r12""",
    "racks": """site,rack,power_limit_kw
        berlin,r12,40""",
    "rates": """pool,model,site,vendor,price_per_chip_hour,terms,start
        cloud,v5p,us-east5,Google,4.20,on_demand,2026-01-01""",
    "teams": """team,cost_centre
        vision,CC-4100""",
    "quotas": """team,model,chips
        vision,h100,64""",
    "jobs": """job,start,end,team,host,chips,workload,status
        train-17,2026-03-02 09:00,2026-03-02 15:30,vision,gpu-01,8,resnet-50,succeeded""",
    "epochs": """job,epoch,start,end,samples,loss
        train-17,1,2026-03-02 09:05,2026-03-02 09:20,1281167,3.9""",
    "readings": """time,host,device,metric,value
        2026-03-02 09:00:15,gpu-01,0,power_watts,612.5""",
    "measurements": """workload,model,chips,seconds_per_epoch,average_watts
        resnet-50,a100,1,540,310""",
    "egress-rates": """site,destination,from_gib,price_per_gib
        berlin,internet,0,0.09""",
    "egress": """time,site,destination,bytes,job
        2026-03-02 15:25,berlin,internet,52000000000,train-17""",
    "exchange-rates": """month,currency,rate
        2026-03,CHF,1.15""",
    "budgets": """budget,amount,period,mode,team,start
        vision-monthly,40000,month,alert,vision,2026-01-01""",
    "contracts": """contract,vendor,start,end,committed_spend,delivery_days,late_percent_per_week
        Acme MSA,Acme,2026-01-01,2028-01-01,2000000,90,0.5""",
    "orders": """order,contract,model,chips,value,ordered,delivered
        PO-1041,Acme MSA,h100,16,520000,2026-01-20,2026-04-14""",
}

EXAMPLES: dict[str, dict[str, str]] = {
    kind: next(csv.DictReader(map(str.strip, text.splitlines()))) for kind, text in _TABLES.items()
}
